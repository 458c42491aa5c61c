// Each kernel on one core, on rows the size of a 20 Mpx photograph's, for every instruction set here.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "rip/colour/ink_limit.h"
#include "rip/colour/separator.h"
#include "rip/proof/drop_counter.h"
#include "rip/scale/reducer.h"
#include "rip/scale/widener.h"
#include "rip/screen/screen.h"
#include "rip/simd/targets.h"

namespace pressfeed::rip {
namespace {

constexpr std::size_t kWidth = 22 * kChunkPixels;
constexpr std::size_t kRows = 64;

/// Slow waves with a little grain, which visit the colour grid much as a photograph does.
std::vector<std::uint8_t> photograph(std::size_t channel_count) {
    std::minstd_rand random(1);
    std::vector<std::uint8_t> samples(kWidth * kRows * channel_count + kRowSlackBytes);
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const double wave = std::sin(static_cast<double>(i * (i % channel_count + 2)) / 9000);
        samples[i] = static_cast<std::uint8_t>(120 + 110 * wave) + random() % 12;
    }
    return samples;
}

struct ToneRows {
    explicit ToneRows(std::size_t width) : memory(kInkCount * (width + kChunkPixels) * sizeof(Tone)) {
        for (int ink = 0; ink < kInkCount; ++ink)
            rows[ink] = memory.as<Tone>() + ink * (width + kChunkPixels);
    }
    io::Memory memory;
    InkRows rows{};
};

/// Runs `row(y)` over and over, and reports `items` for each call.
template <typename Row>
void measure(benchmark::State& state, std::size_t items, Row row) {
    std::size_t y = 0;
    for ([[maybe_unused]] auto iteration : state) row(y++ % kRows);
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(items));
}

void colour(benchmark::State& state, ColourSpace space, bool tagged) {
    Settings settings{.profile = read_output_profile(kBuiltInProfile), .ink_limit = 4};
    ProfileBytes other;
    if (tagged) {
        other = settings.profile;
        other.push_back(0);
    }
    const Separator separator(space, other, settings);
    const auto pixels = photograph(channels(space));
    const ToneRows out(kWidth);
    measure(state, kWidth, [&](std::size_t y) {
        separator.separate(&pixels[y * kWidth * channels(space)], kWidth, out.rows);
    });
}

void ink_limit(benchmark::State& state) {
    const auto pixels = photograph(4);
    const ToneRows out(kWidth);
    measure(state, kWidth, [&](std::size_t y) {
        pass_cmyk(full_tone(2), &pixels[y * kWidth * 4], kWidth, out.rows);
        limit_ink(full_tone(2), kWidth, out.rows);
    });
}

void widen(benchmark::State& state, std::uint32_t source, Filter filter) {
    const Widener widener(source, kWidth, filter);
    const ToneRows tones(kWidth);
    measure(state, kWidth,
            [&](std::size_t) { widener.widen(tones.rows[0], 0, kWidth / kChunkPixels, tones.rows[1]); });
}

void reduce_by(benchmark::State& state, double factor) {
    struct Rows : RowReader {
        std::vector<std::uint8_t> pixels = photograph(3);
        const std::uint8_t* row(std::uint32_t y) override { return &pixels[y % kRows * kWidth * 3]; }
    };
    const Size from{kWidth, static_cast<std::uint32_t>(kRows * factor)};
    const auto reducer = reduce(std::make_unique<Rows>(), from,
                                {static_cast<std::uint32_t>(kWidth / factor), kRows}, 3, Filter::bilinear);
    measure(state, kWidth * from.height / kRows, [&](std::size_t y) { reducer->row(y); });
}

void screen_and_pack(benchmark::State& state, int bits) {
    const Screen screen(bits);
    const ToneRows tones(kWidth);
    const std::array<Tone, 4> weights{4096, 12288, 20480, 28672};
    const std::size_t row_bytes = packed_bytes(kWidth, bits);
    const io::Memory out(weights.size() * row_bytes);
    measure(state, kWidth * weights.size(), [&](std::uint32_t y) {
        screen.apply(0, {tones.rows[0], tones.rows[1], weights, 4 * y, out.data(), row_bytes}, 0,
                     kWidth / kChunkPixels);
    });
}

void count_drops(benchmark::State& state) {
    DropCounter counter(4 * kWidth, 2, 16);
    const auto packed = photograph(1);
    measure(state, 4 * kWidth * kRows, [&](std::size_t) { counter.add(packed.data(), kRows); });
}

template <typename Kernel, typename... Arguments>
void add(const std::string& name, Kernel kernel, Arguments... arguments) {
    for (const std::string& target : simd_targets()) {
        const std::string title = fmt::format("{}/{}", name, target);
        benchmark::RegisterBenchmark(title.c_str(), [=](benchmark::State& state) {
            use_simd_target(target);
            kernel(state, arguments...);
        });
    }
}

const bool registered = [] {
    add("colour/grey", colour, ColourSpace::grey, false);
    add("colour/rgb", colour, ColourSpace::rgb, false);
    add("colour/cmyk", colour, ColourSpace::cmyk, true);
    add("colour/cmyk-pass", colour, ColourSpace::cmyk, false);
    add("colour/cmyk-pass-over-limit", ink_limit);
    add("widen/4x", widen, kWidth / 4, Filter::bilinear);
    add("widen/1.05x", widen, kWidth * 100 / 105, Filter::bilinear);
    add("widen/nearest", widen, kWidth / 4, Filter::nearest);
    add("reduce/1.5x", reduce_by, 1.5);
    add("reduce/8x", reduce_by, 8.0);
    for (const int bits : {1, 2, 4, 8}) add(fmt::format("screen/{}-bit", bits), screen_and_pack, bits);
    add("proof/count", count_drops);
    return true;
}();

}  // namespace
}  // namespace pressfeed::rip
