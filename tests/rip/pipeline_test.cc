// The fused, vectorised pipeline against a plain one that works on whole images.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <set>

#include "io/checksum.h"
#include "rip/proof/drop_counter.h"
#include "rip/scale/axis.h"
#include "rip/screen/blue_noise.h"
#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

using namespace rip;

Picture plain_reduce(const Picture& in, Size to, Filter filter) {
    Picture out{to, in.channels};
    Span across;
    Span down;
    for (std::uint32_t y = 0; y < to.height; ++y) {
        reduced_span(y, in.size.height, to.height, filter, down);
        for (std::size_t i = 0; i < out.row_bytes(); ++i) {
            reduced_span(i / in.channels, in.size.width, to.width, filter, across);
            std::uint64_t sum = 1 << 23;
            for (std::size_t u = 0; u < across.weights.size(); ++u) {
                std::uint64_t column = 0;
                for (std::size_t v = 0; v < down.weights.size(); ++v) {
                    column += std::uint64_t{down.weights[v]} *
                              in.pixels[(down.first + v) * in.row_bytes() + (across.first + u) * in.channels +
                                        i % in.channels];
                }
                sum += (column >> 8) * across.weights[u];
            }
            out.pixels.push_back(sum >> 24);
        }
    }
    return out;
}

template <typename At>
int plain_blend(Between position, At at) {
    const int from = at(position.index);
    return position.weight == 0 ? from
                                : from + (((at(position.index + 1) - from) * position.weight + 16384) >> 15);
}

Drops plain_render(const Picture& picture, const Page& page) {
    Picture small = plain_reduce(picture, page.separated, page.reducing);
    const std::size_t count = small.pixels.size() / small.channels;
    small.pixels.resize(small.pixels.size() + kRowSlackBytes);
    std::array<std::vector<Tone>, kInkCount> tones;
    tones.fill(std::vector<Tone>(count + kChunkPixels));
    page.separator->separate(small.pixels.data(), count,
                             {tones[0].data(), tones[1].data(), tones[2].data(), tones[3].data()});

    Drops drops(kInkCount);
    for (std::uint32_t y = 0; y < page.placement.along.printed; ++y) {
        const Between down =
            enlarged_position(y, small.size.height, page.placement.along.printed, page.enlarging);
        for (std::uint32_t x = 0; x < page.placement.across.printed; ++x) {
            const Between across =
                enlarged_position(x, small.size.width, page.placement.across.printed, page.enlarging);
            for (int ink = 0; ink < kInkCount; ++ink) {
                const int tone = plain_blend(down, [&](std::size_t row) {
                    return plain_blend(across, [&](std::size_t column) {
                        return tones[ink][row * small.size.width + column];
                    });
                });
                drops[ink].push_back(page.screen.code(ink, static_cast<Tone>(tone), x, y));
            }
        }
    }
    return drops;
}

Size any_size(std::uint32_t widest, std::uint32_t tallest) {
    return {*rc::gen::resize(100, rc::gen::inRange(1U, widest)),
            *rc::gen::resize(100, rc::gen::inRange(1U, tallest))};
}

RC_GTEST_PROP(Pipeline, MatchesThePlainOneOnEveryTargetAndBandSize, ()) {
    const Picture picture =
        noise(any_size(700, 12), *rc::gen::element(1, 3, 4), *rc::gen::arbitrary<unsigned>());
    const Size near_its_own{picture.size.width + *rc::gen::inRange(0U, 30U), picture.size.height};
    const Size printed = *rc::gen::element(any_size(2600, 24), any_size(300, 40), near_its_own,
                                           Size{picture.size.width * *rc::gen::element(2U, 4U, 8U), 17});
    Settings settings = printer(*rc::gen::element(1, 2, 4, 8));
    settings.filter = *rc::gen::element(Filter::bilinear, Filter::bilinear, Filter::nearest);
    const Folder folder;
    // Uneven drops take the comparing kernel, and an array of any width the unaligned thresholds.
    if (settings.inks[1].bits == 2 || settings.inks[1].bits == 4)
        settings.inks[1].drops = {{3, 0.6, 0.2}, {0}, {14}};
    settings.inks[1].screen.size = any_size(400, 9);
    const ByteVector thresholds = noise(settings.inks[1].screen.size, 1).pixels;
    settings.inks[1].screen.values.assign(thresholds.begin(), thresholds.end());
    const auto page = make_page(write_tiff(folder / "in.tif", picture), printed, settings);

    const Drops expected = plain_render(picture, *page);
    on_every_target([&](const std::string& target) {
        RC_LOG(target);
        const bool same = render(page, *rc::gen::element(1U, 3U, 100U)) == expected;
        RC_ASSERT(same);
    });
}

TEST(Scale, BilinearAlignsPixelCentres) {
    const Picture two{{2, 1}, 4, {0, 0, 0, 0, 0, 0, 0, 200}};
    EXPECT_EQ(render(two, {8, 1}, printer(8))[kBlack], (ByteVector{0, 0, 25, 75, 125, 175, 200, 200}));
    const Picture tall{{1, 2}, 4, two.pixels};
    EXPECT_EQ(render(tall, {1, 4}, printer(8))[kBlack], (ByteVector{0, 50, 150, 200}));
}

TEST(Scale, NearestRepeatsAndPicksPixels) {
    Settings settings = printer(8);
    settings.filter = Filter::nearest;
    const Picture three{{3, 1}, 1, {245, 235, 225}};
    EXPECT_EQ(render(three, {7, 1}, settings)[kBlack], (ByteVector{10, 10, 20, 20, 20, 30, 30}));
    EXPECT_EQ(render(three, {1, 1}, settings)[kBlack], ByteVector{20});
}

TEST(Scale, ReductionKeepsAThinLine) {
    Picture picture = flat({30, 30}, {255});
    std::fill_n(&picture.pixels[0], 30, 55);
    EXPECT_EQ(render(picture, {1, 3}, printer(8))[kBlack], (ByteVector{20, 0, 0}));
}

TEST(BlueNoise, IsTheSameInEveryBuildAndUsesEveryRank) {
    EXPECT_EQ(std::set(kBlueNoiseRanks.begin(), kBlueNoiseRanks.end()).size(), kBlueNoiseRanks.size());
    EXPECT_EQ(
        io::checksum({reinterpret_cast<const std::uint8_t*>(kBlueNoiseRanks.data()), sizeof kBlueNoiseRanks}),
        0x05467ec5b094707cU);
}

// Blue noise has little energy at low frequencies, so any patch holds nearly its share of the drops.
TEST(BlueNoise, SpreadsDropsFarMoreEvenlyThanChance) {
    constexpr std::size_t kPatch = 16;
    for (const double share : {0.01, 0.1, 0.5, 0.9, 0.99}) {
        double squares = 0;
        for (std::size_t patch = 0; patch < 256; ++patch) {
            double drops = 0;
            for (std::size_t i = 0; i < kPatch * kPatch; ++i) {
                // Shifted by half a patch, so that the tile's seams are tested too.
                const std::size_t x = (patch % 16 * kPatch + i % kPatch + 8) % kNoiseSide;
                const std::size_t y = (patch / 16 * kPatch + i / kPatch + 8) % kNoiseSide;
                drops += kBlueNoiseRanks[y * kNoiseSide + x] < share * 65536 ? 1 : 0;
            }
            squares += std::pow(drops - share * 256, 2);
        }
        EXPECT_LT(squares / 256, 0.4 * 256 * share * (1 - share)) << share;
    }
}

RC_GTEST_PROP(DropCounter, MatchesAPlainCountOnEveryTarget, ()) {
    const int bits = *rc::gen::element(1, 2, 4, 8);
    const std::uint32_t box = *rc::gen::element(1U, 2U, 4U, 8U, 24U);
    const Size size = any_size(600, 300);
    const std::size_t row_bytes = packed_bytes(size.width, bits);
    ByteVector packed = random_bytes(row_bytes * size.height, size.width);
    std::vector<std::uint64_t> expected(io::divide_up(size.width, box));
    for (std::size_t y = 0; y < size.height; ++y) {
        packed[(y + 1) * row_bytes - 1] &= 0xff << (row_bytes * 8 - std::size_t{size.width} * bits);
        for (std::size_t x = 0; x < size.width; ++x) {
            expected[x / box] +=
                packed[y * row_bytes + x * bits / 8] >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
        }
    }
    on_every_target([&](const std::string&) {
        DropCounter counter(size.width, bits, box, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
        counter.add(packed.data(), size.height);
        RC_ASSERT(std::ranges::equal(counter.take(), expected));
    });
}

}  // namespace
}  // namespace pressfeed::test
