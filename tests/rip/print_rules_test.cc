// What a right print is, counted in drops.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

using namespace rip;

constexpr Size kTile{256, 256};
constexpr Size kPatch{3, 3};

class PrintRules : public testing::TestWithParam<int> {
protected:
    static double largest() { return (1 << GetParam()) - 1; }
    static Settings settings() { return printer(GetParam()); }

    /// Each ink's mean code, of the largest, for a picture enlarged to one tile of the screen.
    static std::array<double, kInkCount> tones(const Picture& picture, const Settings& with = settings()) {
        const Drops drops = render(picture, kTile, with);
        return {mean(drops[0]) / largest(), mean(drops[1]) / largest(), mean(drops[2]) / largest(),
                mean(drops[3]) / largest()};
    }

    static Picture tagged(Picture picture) {
        picture.profile = picture.channels == 1 ? make_gamma_profile(2.2, nullptr) : settings().profile;
        picture.profile.push_back(0);  // No longer the printer's own.
        return picture;
    }
};

INSTANTIATE_TEST_SUITE_P(Bits, PrintRules, testing::Values(1, 2, 4, 8), testing::PrintToStringParamName());

TEST_P(PrintRules, PaperAndTransparencyGetNoDrop) {
    Picture clear = flat(kPatch, {9, 99, 199, 0});
    clear.alpha = true;
    Settings absolute = settings();
    absolute.intent = Intent::absolute;
    for (const Picture& picture :
         {flat(kPatch, {255}), flat(kPatch, {255, 255, 255}), flat({999, 300}, {255, 255, 255}), clear,
          flat(kPatch, {0, 0, 0, 0}), tagged(flat(kPatch, {0, 0, 0, 0})), tagged(flat(kPatch, {255}))}) {
        EXPECT_EQ(tones(picture, absolute), (std::array{0.0, 0.0, 0.0, 0.0})) << picture.channels;
    }
}

TEST_P(PrintRules, SolidsStaySolid) {
    EXPECT_EQ(tones(flat(kPatch, {255, 255, 255, 0})), (std::array{1.0, 1.0, 1.0, 0.0}));
    for (const Picture& black : {flat(kPatch, {0}), tagged(flat(kPatch, {0})),
                                 flat({700, 300}, {0, 0, 0, 255}), tagged(flat(kPatch, {0, 0, 0, 255}))}) {
        EXPECT_EQ(tones(black), (std::array{0.0, 0.0, 0.0, 1.0}));
    }
}

TEST_P(PrintRules, BlackOnlyStaysBlackOnlyAndPhotographsKeepRichBlack) {
    for (const Picture& grey :
         {flat(kPatch, {120}), tagged(flat(kPatch, {120})), tagged(flat(kPatch, {0, 0, 0, 135}))}) {
        const auto ink = tones(grey);
        EXPECT_EQ(ink[0] + ink[1] + ink[2], 0);
        EXPECT_NEAR(ink[kBlack], 0.55, 0.12);
    }
    EXPECT_GT(std::ranges::min(tones(flat(kPatch, {0, 0, 0}))), 0.5);
}

TEST_P(PrintRules, FlatTintsKeepTheirToneAndToneNeverFalls) {
    // One tile of the screen for each level.
    Picture levels{{1, 256}, 1};
    for (int level = 0; level < 256; ++level) levels.pixels.push_back(255 - level);
    Settings blocky = settings();
    blocky.filter = Filter::nearest;
    const ByteVector black = render(levels, {64, 256 * 256}, blocky)[kBlack];
    constexpr std::ptrdiff_t kPixels = std::ptrdiff_t{64} * 256;
    for (int level = 1; level < 256; ++level) {
        const auto tint = black.begin() + level * kPixels;
        EXPECT_NEAR(mean({tint, tint + kPixels}) / largest(), level / 255.0, 0.002) << level;
        EXPECT_TRUE(std::equal(tint, tint + kPixels, tint - kPixels, std::greater_equal<>())) << level;
    }
}

TEST_P(PrintRules, TheInkLimitHoldsForRegistrationColourAndRgbBlack) {
    const auto total = [](const std::array<double, 4>& ink) { return ink[0] + ink[1] + ink[2] + ink[3]; };
    const auto registration = tones(flat(kPatch, {255, 255, 255, 255}));
    EXPECT_LE(total(registration), 3.2);
    EXPECT_GT(total(registration), 3.18);
    EXPECT_EQ(registration[kBlack], 1);
    Settings tight = settings();
    tight.ink_limit = 1.8;
    EXPECT_NEAR(total(tones(flat(kPatch, {0, 0, 0}), tight)), 1.79, 0.01);
}

TEST(ContinuousTone, TheInkLimitHoldsOnEveryPixelAfterScaling) {
    for (const auto& [channels, filter] :
         {std::pair(3, Filter::bilinear), {4, Filter::bilinear}, {4, Filter::bicubic}, {3, Filter::edge}}) {
        for (const double limit : {1.0, 1.77, 3.2}) {
            Settings settings = printer(8);
            settings.ink_limit = limit;
            settings.filter = filter;
            const Drops drops = render(noise({90, 70}, channels), {413, 301}, settings);
            int most = 0;
            for (std::size_t i = 0; i < drops[0].size(); ++i)
                most = std::max(most, drops[0][i] + drops[1][i] + drops[2][i] + drops[3][i]);
            EXPECT_LE(most, limit * 255);
        }
    }
}

TEST(ContinuousTone, CmykWithNoProfileOrThePrintersPassesUnchanged) {
    Picture picture = noise({300, 20}, 4);
    for (std::size_t i = 0; i < picture.pixels.size(); ++i)
        picture.pixels[i] = i < 40 ? 204 : picture.pixels[i] / (i % 4 == i / 4 % 4 ? 1 : 2);
    for (const ByteVector& profile : {ByteVector(), printer(8).profile}) {
        picture.profile = profile;
        const Drops drops = render(picture, picture.size, printer(8));
        for (std::size_t i = 0; i < picture.pixels.size(); ++i)
            ASSERT_EQ(drops[i % 4][i / 4], picture.pixels[i]) << i;
    }
}

TEST(Screen, LightTintsDoNotLandDropOnDrop) {
    const Drops drops = render(flat(kPatch, {13, 13, 13, 13}), kTile, printer(1));
    for (int a = 0; a < kInkCount; ++a) {
        for (int b = 0; b < a; ++b) {
            ByteVector both(drops[a].size());
            std::ranges::transform(drops[a], drops[b], both.begin(), std::bit_and<>());
            EXPECT_LT(mean(both), 0.08 * mean(drops[a])) << a << " and " << b;
        }
    }
}

TEST(LineArt, StaysSharpAndBlack) {
    const Folder folder;
    const std::string bars = write_tiff(folder / "bars.tif", {{3, 1}, 1, {0, 255, 0}}, {.bilevel = true});
    Settings settings = printer(2);
    settings.filter = Filter::bicubic;
    const Drops drops = render(make_page(bars, {9, 1}, settings), 1);
    EXPECT_EQ(drops[kBlack], (ByteVector{3, 3, 3, 0, 0, 0, 3, 3, 3}));
    EXPECT_EQ(mean(drops[0]) + mean(drops[1]) + mean(drops[2]), 0);
    EXPECT_EQ(render(make_page(bars, {2, 1}, settings), 1)[kBlack], (ByteVector{3, 3}));
    settings.average_line_art = true;
    EXPECT_EQ(render(make_page(bars, {1, 1}, settings), 1)[kBlack], ByteVector{2});
}

}  // namespace
}  // namespace pressfeed::test
