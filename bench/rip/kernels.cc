// Each kernel on one core, on rows the size of a 20 Mpx photograph's, for every instruction set here.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "rip/colour/separator.h"
#include "rip/lines.h"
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

Settings cmyk_printer(int bits) {
    Settings settings;
    settings.profile = read_output_profile(kBuiltInProfile);
    for (const char* name : kProcessNames) {
        Ink& ink = settings.inks.emplace_back();
        ink.name = name;
        ink.bits = bits;
        ink.channel = static_cast<int>(settings.inks.size()) - 1;
    }
    return settings;
}

struct FourRows {
    Lines lines{1, 0xf, kWidth};
    InkRows rows = lines.place(0).inks;
};

/// Runs `row(y)` over and over, and reports `items` for each call.
template <typename Row>
void measure(benchmark::State& state, std::size_t items, Row row) {
    std::size_t y = 0;
    for ([[maybe_unused]] auto iteration : state) row(y++ % kRows);
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(items));
}

enum class Twist { none, tagged, deep, curved, over_limit };

void colour(benchmark::State& state, ColourSpace space, Twist twist) {
    Settings settings = cmyk_printer(2);
    settings.ink_limit = twist == Twist::over_limit ? 1 : 4;
    Pixels format{space, {}, {}, false, twist == Twist::deep};
    if (twist == Twist::tagged) (format.profile = settings.profile).push_back(0);
    for (Ink& ink : settings.inks) ink.curve.points.assign(twist == Twist::curved ? 1 : 0, {0.5, 0.3});
    const Separator separator(format, settings);
    const auto pixels = photograph(format.pixel_bytes());
    const FourRows out;
    measure(state, kWidth, [&](std::size_t y) {
        separator.separate(&pixels[y * kWidth * format.pixel_bytes()], kWidth, out.rows);
    });
}

void widen(benchmark::State& state, std::uint32_t source, Filter filter) {
    const Widener widener(source, {0, source, kWidth}, filter);
    const FourRows tones;
    measure(state, kWidth, [&](std::size_t) {
        widener.widen(tones.rows[0], kSolid, 0, kWidth / kChunkPixels, tones.rows[1]);
    });
}

void reduce_by(benchmark::State& state, double factor) {
    struct Rows : RowReader {
        std::vector<std::uint8_t> pixels = photograph(3);
        const std::uint8_t* row(std::uint32_t y) override { return &pixels[y % kRows * kWidth * 3]; }
    };
    const Size from{kWidth, static_cast<std::uint32_t>(kRows * factor)};
    const Pixels format;
    const auto reducer =
        reduce(std::make_unique<Rows>(), from, {static_cast<std::uint32_t>(kWidth / factor), kRows}, format,
               Filter::bilinear);
    measure(state, kWidth * from.height / kRows, [&](std::size_t y) { reducer->row(y); });
}

void screen_and_pack(benchmark::State& state, int bits, int uneven_sizes) {
    Settings settings = cmyk_printer(bits);
    for (int size = 1; size <= uneven_sizes; ++size) settings.inks[0].drops.push_back({1.0 * size * size});
    const Screen screen(settings);
    const FourRows tones;
    Separator({ColourSpace::cmyk, {}, {}}, settings).separate(photograph(4).data(), kWidth, tones.rows);
    const std::array<Tone, 4> weights{4096, 12288, 20480, 28672};
    const std::size_t row_bytes = packed_bytes(kWidth, bits);
    const io::Memory out(weights.size() * row_bytes);
    measure(state, kWidth * weights.size(), [&](std::uint32_t y) {
        screen.apply(0,
                     {tones.rows[0],
                      tones.rows[1],
                      weights,
                      4 * y,
                      {out.data(), static_cast<std::ptrdiff_t>(row_bytes)},
                      kWidth},
                     0, kWidth / kChunkPixels);
    });
}

void count_drops(benchmark::State& state) {
    DropCounter counter(4 * kWidth, 2, 16, {0, 1, 2, 3});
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
    add("colour/grey", colour, ColourSpace::grey, Twist::none);
    add("colour/rgb", colour, ColourSpace::rgb, Twist::none);
    add("colour/rgb-16-bit", colour, ColourSpace::rgb, Twist::deep);
    add("colour/cmyk", colour, ColourSpace::cmyk, Twist::tagged);
    add("colour/cmyk-pass", colour, ColourSpace::cmyk, Twist::none);
    add("colour/cmyk-pass-curves", colour, ColourSpace::cmyk, Twist::curved);
    add("colour/cmyk-pass-over-limit", colour, ColourSpace::cmyk, Twist::over_limit);
    add("widen/bicubic", widen, kWidth / 4, Filter::bicubic);
    add("widen/4x", widen, kWidth / 4, Filter::bilinear);
    add("widen/1.05x", widen, kWidth * 100 / 105, Filter::bilinear);
    add("widen/nearest", widen, kWidth / 4, Filter::nearest);
    add("reduce/1.5x", reduce_by, 1.5);
    add("reduce/8x", reduce_by, 8.0);
    for (const int bits : {1, 2, 4, 8}) add(fmt::format("screen/{}-bit", bits), screen_and_pack, bits, 0);
    add("screen/2-bit-3-uneven", screen_and_pack, 2, 3);
    add("screen/4-bit-7-uneven", screen_and_pack, 4, 7);
    add("proof/count", count_drops);
    return true;
}();

}  // namespace
}  // namespace pressfeed::rip
