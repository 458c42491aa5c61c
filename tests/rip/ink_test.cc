// Calibration and ink sets, counted in drops.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

using namespace rip;

constexpr Size kTile{256, 256};

Picture cyan(std::uint8_t amount) { return flat({2, 2}, {amount, 0, 0, 0}); }

double volume(const Ink& ink, const ByteVector& codes) {
    double sum = 0;
    for (int code = 1; code < 1 << ink.bits; ++code) sum += share_of(codes, code) * ink.volume(code);
    return sum;
}

/// Columns `first` to `end` of a plane.
ByteVector columns(const ByteVector& plane, std::size_t width, std::size_t first, std::size_t end) {
    ByteVector part;
    for (std::size_t i = 0; i < plane.size(); ++i) {
        if (i % width >= first && i % width < end) part.push_back(plane[i]);
    }
    return part;
}

TEST(DropMixing, KeepsVolumeAndCapsAndNoPixelEverLosesInk) {
    Settings settings = printer(2);
    settings.filter = Filter::nearest;
    Picture levels{{1, 52}, 4};
    for (int level = 0; level <= 255; level += 5)
        levels.pixels.insert(levels.pixels.end(), {static_cast<std::uint8_t>(level), 0, 0, 0});
    Ink& ink = settings.inks[0];
    for (const std::vector<Drop>& drops : std::vector<std::vector<Drop>>{{{3, 0.6}, {7, 0.8, 0.5}, {14}},
                                                                         {{3}, {0}, {14}},
                                                                         {{3}, {7}, {0}},
                                                                         {{2}, {3, 0.5}, {0}, {6}, {9}}}) {
        ink.bits = drops.size() > 3 ? 4 : 2;
        ink.drops = drops;
        const ByteVector plane = render(levels, {256, 52 * 256}, settings)[0];
        for (std::ptrdiff_t level = 0; level < 52; ++level) {
            const ByteVector tint(plane.begin() + level * 65536, plane.begin() + (level + 1) * 65536);
            EXPECT_NEAR(volume(ink, tint), level / 51.0, level % 51 == 0 ? 0 : 0.001) << level;
            for (int code = 1; code <= std::ssize(drops); ++code)
                EXPECT_LE(share_of(tint, code),
                          drops[code - 1].picolitres == 0 ? 0 : drops[code - 1].cap + 0.001);
        }
        EXPECT_TRUE(std::equal(plane.begin() + 65536, plane.end(), plane.begin(), std::greater_equal<>()));
    }
}

TEST(DropMixing, AnOverlapStartsTheNextSizeEarly) {
    Settings settings = printer(2);
    EXPECT_EQ(share_of(render(cyan(75), kTile, settings)[0], 2), 0);
    settings.inks[0].drops = {{4, 1, 0.4}, {8}, {12}};
    EXPECT_GT(share_of(render(cyan(75), kTile, settings)[0], 2), 0.05);
}

TEST(Calibration, CurvesAndLimitsApplyToEveryKindOfSource) {
    Settings plain = printer(8);
    plain.ink_limit = 4;
    Settings curved = plain;
    for (Ink& ink : curved.inks) {
        ink.curve = {{{0, 0}, {0.5, 0.35}, {1, 1}}};
        ink.limit = 0.8;
    }
    for (const int channels : {1, 3, 4}) {
        const Picture picture = noise({90, 20}, channels);
        Drops expected = render(picture, picture.size, plain);
        const Drops drops = render(picture, picture.size, curved);
        for (int ink = 0; ink < kInkCount; ++ink) {
            for (std::uint8_t& code : expected[ink])
                code = static_cast<std::uint8_t>(255 * curved.inks[ink].calibrated(code / 255.0) + 0.24);
            EXPECT_LT(mean_difference(drops[ink], expected[ink]), channels == 3 ? 0.5 : 0.05) << channels;
        }
    }
}

TEST(LightInks, TakeTheLightTonesAndKeepDensityRising) {
    Settings settings = printer(8);
    settings.inks.push_back(
        {.name = "Light Black", .bits = 8, .channel = kBlack, .strength = 0.5, .peak = 0.8, .fade_end = 0.9});
    settings.inks.push_back({.name = "Light Light Black", .bits = 8, .channel = kBlack, .strength = 0.2});
    Picture ramp{{256, 1}, 1};
    for (int level = 255; level >= 0; --level) ramp.pixels.push_back(level);
    const Drops drops = render(ramp, ramp.size, settings);
    for (int tone = 0; tone < 256; ++tone)
        EXPECT_NEAR(drops[kBlack][tone] + 0.5 * drops[4][tone] + 0.2 * drops[5][tone], tone, 1.5);
    EXPECT_EQ((ByteVector{drops[5][51], drops[4][51], drops[4][102], drops[kBlack][102], drops[4][230],
                          drops[kBlack][255]}),
              (ByteVector{255, 0, 204, 0, 0, 255}));
}

TEST(TotalLimit, HoldsWithSixteenInksOfMixedDepths) {
    Settings settings = printer(2);
    StoredTiff all{{1, 1}, 5, 16, 8, ByteVector(16, 255)};
    for (int ink = 4; ink < 16; ++ink)
        settings.inks.push_back({.name = "Spot " + std::to_string(ink), .bits = 1 << ink % 4});
    for (const Ink& ink : settings.inks) all.ink_names.push_back(ink.name);
    settings.inks[15].in_total = false;
    const Folder folder;
    const Drops drops = render(make_page(write_tiff(folder / "all", all, 300), kTile, settings), 64);
    double total = 0;
    for (int ink = 0; ink < 15; ++ink) total += volume(settings.inks[ink], drops[ink]);
    EXPECT_LE(total, 3.2);
    EXPECT_GT(total, 3.17);
    EXPECT_EQ(share_of(drops[15], 255), 1);
}

TEST(Generated, WhiteFollowsAlphaCoverageOrFloodsAndIsChoked) {
    // An opaque square from 4 to 15, half of it blank paper.
    Picture picture = flat({20, 20}, {0, 0});
    picture.alpha = true;
    for (std::size_t i = 0; i < 400; ++i) {
        picture.pixels[2 * i] = i % 20 < 10 ? 250 : 255;
        picture.pixels[2 * i + 1] = i % 20 >= 4 && i % 20 < 16 && i / 20 >= 4 && i / 20 < 16 ? 255 : 0;
    }
    Settings settings = printer(2);
    Ink& white = settings.inks.emplace_back(Ink{.name = "White", .bits = 1});
    for (const auto& [generate, size] : {std::pair(Ink::Generate::alpha, Size{12, 12}),
                                         {Ink::Generate::coverage, {6, 12}},
                                         {Ink::Generate::flood, {20, 20}}}) {
        white.generate = generate;
        for (const std::uint32_t choke : {0, 2}) {
            white.choke_inches = choke / settings.x_dpi;
            const Drops drops = render(picture, picture.size, settings);
            EXPECT_EQ(std::ranges::count(drops[4], 1), (size.width - 2 * choke) * (size.height - 2 * choke))
                << choke;
            EXPECT_EQ(drops[4][8 * 20 + 7], 1);
        }
    }
}

TEST(Generated, TheChokeOfACoarseImageIsNoWiderThanAsked) {
    Settings settings = printer(2);
    settings.inks.push_back(
        {.name = "White", .bits = 1, .generate = Ink::Generate::alpha, .choke_inches = 3 / settings.x_dpi});
    EXPECT_EQ(std::ranges::count(render(flat({2, 2}, {255}), {200, 100}, settings)[4], 1), 194 * 94);
}

TEST(ThresholdArrays, LowValuesPrintFirstAndInksDifferInPhase) {
    Settings settings = printer(1);
    for (Ink& ink : settings.inks) ink.screen = {{3, 2}, {50, 0, 20, 10, 40, 30}};
    const Drops drops = render(flat({1, 1}, {85, 85, 0, 0}), {6, 2}, settings);
    EXPECT_EQ(drops[0], (ByteVector{0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0}));
    EXPECT_NE(drops[1], drops[0]);
    EXPECT_EQ(mean(drops[1]), mean(drops[0]));
}

TEST(Nozzles, GainsScaleTheirOwnColumns) {
    Settings settings = printer(8);
    settings.inks[0].gains = {1, 0.5, 0, 1.25, 2};
    for (const Filter filter : {Filter::bilinear, Filter::bicubic}) {
        settings.filter = filter;
        EXPECT_EQ(render(cyan(160), {6, 1}, settings)[0], (ByteVector{160, 80, 0, 200, 255, 160}));
    }
    settings.inks[0].offset_across = 2;
    EXPECT_EQ(render(cyan(160), {4, 1}, settings)[0], (ByteVector{0, 0, 0, 200, 255, 160}));
}

TEST(Nozzles, OffsetsAndStitchingMoveEachDropToExactlyOneNozzle) {
    const Picture picture = noise({300, 9}, 4);
    constexpr Size kSheet{1501, 20};
    for (const int bits : {1, 2, 4, 8}) {
        Settings settings = printer(bits);
        const Drops plain = render(picture, kSheet, settings);
        settings.heads = {603, {37, 10}};
        settings.inks[1].offset_across = 13;
        settings.inks[2].offset_along = 5;
        on_every_target([&](const std::string& target) {
            const Drops stitched = render(picture, kSheet, settings);
            constexpr std::size_t kNozzles = 1501 + 13 + 37 + 10;
            for (int ink = 0; ink < kInkCount; ++ink) {
                ASSERT_EQ(stitched[ink].size(), kNozzles * 25);
                ByteVector paper(plain[ink].size());
                for (std::size_t i = 0; i < stitched[ink].size(); ++i) {
                    if (stitched[ink][i] == 0) continue;
                    const std::size_t nozzle = i % kNozzles;
                    const std::size_t x =
                        nozzle - std::array{0, 37, 47}[nozzle / 603] - settings.inks[ink].offset_across;
                    paper.at((i / kNozzles - settings.inks[ink].offset_along) * kSheet.width + x) +=
                        stitched[ink][i];
                }
                EXPECT_TRUE(paper == plain[ink]) << bits << " bits, ink " << ink << " on " << target;
            }
        });
    }
}

TEST(Nozzles, OneHeadFadesOutAsTheNextFadesIn) {
    Settings settings = printer(1);
    settings.heads = {100, {40}};
    const ByteVector solid = render(cyan(255), {160, 256}, settings)[0];
    for (const auto& [first, share] : {std::pair(60, 0.875), {90, 0.125}, {100, 0.125}, {130, 0.875}})
        EXPECT_NEAR(mean(columns(solid, 200, first, first + 10)), share, 0.02) << first;
}

}  // namespace
}  // namespace pressfeed::test
