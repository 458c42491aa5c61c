#include <gtest/gtest.h>
#include <lcms2.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "rip/colour/colour_kernels.h"
#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

using namespace rip;

constexpr std::size_t kPixels = 16 * kChunkPixels;

struct ToneRows {
    std::vector<Tone> tones = std::vector<Tone>(kInkCount * kPixels);
    InkRows rows() { return {tones.data(), &tones[kPixels], &tones[2 * kPixels], &tones[3 * kPixels]}; }
};

/// Walks from a cell's first corner to its last, along the axes in order of their positions.
int plain_interpolate(const std::vector<Tone>& nodes, int points, const std::uint8_t* pixel, int channels) {
    const int cell = 32768 / (points - 1);
    std::array<std::pair<int, int>, 4> axes{
        {{0, points * points}, {0, points}, {0, 1}, {0, points * points * points}}};
    int corner = 0;
    for (int c = 0; c < channels; ++c) {
        const int place = static_cast<int>(pixel[c] * 257U * 32769 >> 16);
        const int index = std::min(place / cell, points - 2);
        axes[c].first = place - index * cell;
        corner += index * axes[c].second;
    }
    std::sort(axes.begin(), axes.begin() + 3, std::greater<>());
    const auto walk = [&](int node) {
        int sum = nodes[node] * cell;
        for (int step = 0; step < 3; node += axes[step++].second) {
            sum += (nodes[node + axes[step].second] - nodes[node]) * axes[step].first;
        }
        return sum / cell;
    };
    const int light = walk(corner);
    if (channels == 3) return light;
    return light + (((walk(corner + axes[3].second) - light) * axes[3].first * (points - 1) + 16384) >> 15);
}

TEST(ColourKernels, InterpolateAsThePlainCodeDoesOnEveryTarget) {
    for (const int channels : {3, 4}) {
        const int points = Grid::points(channels);
        std::minstd_rand random(1);
        std::vector nodes(kInkCount, std::vector<Tone>(static_cast<std::size_t>(std::pow(points, channels))));
        for (auto& row : nodes) std::ranges::generate(row, [&] { return random() % 32641; });
        const Grid grid(channels, nodes);
        ByteVector pixels = random_bytes(kPixels * channels, 1);
        for (std::size_t i = 0; i < 1000; ++i)
            pixels[i] = std::array{0, 255, 100}.at(pixels[i] % 3);  // Ends and ties.

        ToneRows expected;
        for (std::size_t i = 0; i < expected.tones.size(); ++i) {
            expected.tones[i] = static_cast<Tone>(
                plain_interpolate(nodes[i / kPixels], points, &pixels[i % kPixels * channels], channels));
        }
        on_every_target([&](const std::string& target) {
            ToneRows got;
            interpolate(grid, pixels.data(), nullptr, kPixels, got.rows());
            EXPECT_EQ(got.tones, expected.tones) << target << ", " << channels << " channels";
        });
    }
}

TEST(ColourKernels, InkLimitScalesColourAndKeepsBlackOnEveryTarget) {
    constexpr int kLimit = 3 * kSolid / 2 - 64;
    Settings settings = printer(8);
    settings.ink_limit = 1.5;
    ToneRows before;
    std::ranges::transform(random_bytes(4 * kPixels, 2), before.tones.begin(),
                           [](int byte) { return byte * 128; });
    ToneRows expected = before;
    const InkRows rows = expected.rows();
    for (std::size_t x = 0; x < kPixels; ++x) {
        const int colour = rows[0][x] + rows[1][x] + rows[2][x];
        const float share =
            std::min(1.0F, static_cast<float>(kLimit - rows[kBlack][x]) / static_cast<float>(colour));
        for (int ink = 0; ink < kBlack; ++ink)
            rows[ink][x] = static_cast<Tone>(static_cast<float>(rows[ink][x]) * share);
    }
    on_every_target([&](const std::string& target) {
        ToneRows got = before;
        InkLimit(settings, 0xf).apply(got.rows(), kPixels);
        EXPECT_EQ(got.tones, expected.tones) << target;
    });
}

TEST(ColourKernels, CurvesAreTheSameFromBytesAndOnEveryTarget) {
    const ToneMap map([](double amount) { return amount * amount; }, full_tone(2));
    std::vector<Tone> amounts(kPixels);
    for (std::size_t i = 0; i < kPixels; ++i) amounts[i] = static_cast<Tone>(i < 256 ? i * 128 : i * 7);
    std::vector<Tone> first;
    on_every_target([&](const std::string& target) {
        std::vector<Tone> tones(kPixels);
        map.apply(amounts.data(), kPixels, tones.data());
        for (std::size_t i = 0; i < kPixels; ++i)
            ASSERT_NEAR(tones[i], std::pow(amounts[i] / 32640.0, 2) * full_tone(2), 1.6) << target;
        if (first.empty()) first = tones;
        map.apply(amounts.data(), 256, tones.data(), true);
        EXPECT_EQ(tones, first) << target;
    });
}

void expect_close_to_little_cms(const Picture& picture, Intent intent) {
    Settings settings = printer(8);
    settings.intent = intent;
    settings.ink_limit = 4;
    const Drops drops = render(picture, picture.size, settings);

    const auto space = picture.channels == 3 ? ColourSpace::rgb : ColourSpace::cmyk;
    const Profile from = picture.profile.empty() ? Profile::srgb() : Profile(picture.profile, space);
    const std::size_t count = drops[0].size();
    ByteVector cmyk(4 * count);
    Transform(from, space == ColourSpace::rgb ? TYPE_RGB_8 : TYPE_CMYK_8,
              Profile(settings.profile, ColourSpace::cmyk), TYPE_CMYK_8, intent, cmsFLAGS_NOOPTIMIZE)
        .apply(picture.pixels.data(), cmyk.data(), count);
    for (int ink = 0; ink < kInkCount; ++ink) {
        ByteVector expected(count);
        for (std::size_t i = 0; i < count; ++i) expected[i] = cmyk[4 * i + ink];
        EXPECT_LT(mean_difference(drops[ink], expected), 1.0)
            << kProcessNames[ink] << ", intent " << static_cast<int>(intent);
    }
}

TEST(Colour, UntaggedRgbIsWithinOneLevelOfLittleCmsForSrgb) {
    for (const Intent intent : {Intent::relative, Intent::perceptual, Intent::saturation, Intent::absolute}) {
        expect_close_to_little_cms(noise({200, 100}, 3), intent);
    }
}

TEST(Colour, AnEmbeddedRgbProfileIsUsed) {
    Picture picture = noise({200, 100}, 3);
    const Drops as_srgb = render(picture, picture.size, printer(8));
    const std::array wide{0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06};
    picture.profile = make_gamma_profile(1.8, &wide);
    expect_close_to_little_cms(picture, Intent::relative);
    EXPECT_GT(mean_difference(render(picture, picture.size, printer(8))[0], as_srgb[0]), 5);
}

TEST(Colour, CmykForAnotherPressIsConverted) {
    Picture picture = noise({200, 100}, 4);
    picture.profile = printer(8).profile;
    picture.profile.push_back(0);
    expect_close_to_little_cms(picture, Intent::relative);
}

TEST(Colour, ADamagedEmbeddedProfileIsAnError) {
    Picture picture = flat({4, 4}, {1, 2, 3});
    picture.profile = ByteVector(500, 7);
    EXPECT_CONTAINS(error_of([&] { render(picture, {4, 4}, printer(2)); }), "ICC profile");
}

}  // namespace
}  // namespace pressfeed::test
