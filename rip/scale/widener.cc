#include "rip/scale/widener.h"

#include <algorithm>
#include <cstring>

#include "rip/ink/tone_map.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/scale/widener.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {
namespace {

using Neighbour = Widener::Neighbour;

/// Groups j, 8 + j, ... of a chunk, from `block` on: one in each block of the vector.
template <Neighbour kNeighbour>
HWY_INLINE Tones widen_groups(const Tone* in, const Widener::Chunk& chunk, const Widener::Bends* bends,
                              Tone full, std::size_t j, std::size_t block) {
    const std::int32_t* windows = &chunk.window[j][block];
    const Tones shuffle = hn::BitCast(I16(), hn::Load(U8(), chunk.shuffle[j][block]));
    const Tones window = load_blocks(I16(), in, windows, 1);
    const Tones left = hn::TableLookupBytesOr0(window, shuffle);
    if constexpr (kNeighbour == Neighbour::unused) return left;
    if constexpr (kNeighbour == Neighbour::cubic) {
        const auto tap = [&](int shift) HWY_ATTR {
            return hn::TableLookupBytesOr0(load_blocks(I16(), in + shift, windows, 1), shuffle);
        };
        return cubic(tap(-1), left, tap(1), tap(2), hn::Load(I16(), bends->before[j][block]),
                     hn::Load(I16(), chunk.weight[j][block]), hn::Load(I16(), bends->beyond[j][block]), full);
    }
    const Tones next = kNeighbour == Neighbour::same_window ? hn::ShiftRightLanes<1>(I16(), window)
                                                            : load_blocks(I16(), in + 1, windows, 1);
    return blend(left, hn::TableLookupBytesOr0(next, shuffle), hn::Load(I16(), chunk.weight[j][block]));
}

template <Neighbour kNeighbour>
void widen_chunks(const Widener::Chunk* chunk, const Widener::Bends* bends, std::size_t chunks,
                  const Tone* in, Tone full, Tone* out) {
    for (; chunks > 0;
         --chunks, ++chunk, bends += kNeighbour == Neighbour::cubic ? 1 : 0, out += kChunkPixels) {
        for (std::size_t lane = 0; lane < kChunkGroups; lane += kToneLanes) {
            Tones v[kPhases];
#pragma GCC unroll 8
            for (std::size_t j = 0; j < kPhases; ++j)
                v[j] = widen_groups<kNeighbour>(in, *chunk, bends, full, j, lane / 8);
                // An 8 x 8 transposition in each block turns groups into phases: 0-3 and 4-7 alternate in v.
#pragma GCC unroll 4
            for (std::size_t j = 0; j < kPhases; j += 2) interleave<std::int16_t>(v[j], v[j + 1]);
            transpose_pairs(v[0], v[2], v[4], v[6]);
            transpose_pairs(v[1], v[3], v[5], v[7]);
#pragma GCC unroll 8
            for (std::size_t j = 0; j < kPhases; ++j) {
                hn::Store(v[j], I16(), out + (j / 2 + j % 2 * 4) * kChunkGroups + lane);
            }
        }
    }
}

/// Every kStep-th tone.
template <int kStep>
HWY_INLINE Tones load_every(const Tone* in) {
    if constexpr (kStep == 1) {
        return hn::LoadU(I16(), in);
    } else {
        return hn::ConcatEven(I16(), load_every<kStep / 2>(in + kStep / 2 * kToneLanes),
                              load_every<kStep / 2>(in));
    }
}

// At a ratio of 2, 4 or 8, every group moves kStep source pixels on. A phase then has one weight and one
// offset throughout, and needs neither a table nor a transposition.
template <int kStep, Neighbour kNeighbour>
void widen_evenly(const Tone* in, Tone full, std::size_t chunks, Tone* out) {
    constexpr int kRatio = kPhases / kStep;
    const I16 d;
    // In 1 / (2 * kRatio) of a source pixel, from two pixels before the group's first.
    const auto place = [](int phase) {
        return 2 * phase + 1 + (kNeighbour == Neighbour::unused ? 4 : 3) * kRatio;
    };
    for (std::size_t group = 0; group < chunks * kChunkGroups; group += kToneLanes) {
        Tones taps[kStep + 4];
#pragma GCC unroll 8
        for (int i = 0; i < kStep + 4; ++i) taps[i] = load_every<kStep>(in + group * kStep + i - 2);
        Tone* to = out + group / kChunkGroups * kChunkPixels + group % kChunkGroups;
#pragma GCC unroll 8
        for (int phase = 0; phase < int{kPhases}; ++phase) {
            const Tones* tap = &taps[place(phase) / (2 * kRatio)];
            const auto weight = static_cast<Tone>(place(phase) % (2 * kRatio) * 16384 / kRatio);
            const CubicWeights bent = cubic_weights(weight);
            Tones tones = tap[0];
            if constexpr (kNeighbour == Neighbour::same_window)
                tones = blend(tap[0], tap[1], hn::Set(d, weight));
            if constexpr (kNeighbour == Neighbour::cubic)
                tones = cubic(tap[-1], tap[0], tap[1], tap[2], hn::Set(d, bent.before),
                              hn::Set(d, bent.minus_next), hn::Set(d, bent.beyond), full);
            hn::Store(tones, d, to + phase * kChunkGroups);
        }
    }
}

template <int kStep>
void widen_by(Neighbour neighbour, const Tone* in, Tone full, std::size_t chunks, Tone* out) {
    if (neighbour == Neighbour::unused) return widen_evenly<kStep, Neighbour::unused>(in, full, chunks, out);
    if (neighbour == Neighbour::cubic) return widen_evenly<kStep, Neighbour::cubic>(in, full, chunks, out);
    widen_evenly<kStep, Neighbour::same_window>(in, full, chunks, out);
}

}  // namespace

void widen_whole(std::size_t ratio, Neighbour neighbour, const Tone* in, Tone full, std::size_t chunks,
                 Tone* out) {
    (ratio == 2 ? widen_by<4> : ratio == 4 ? widen_by<2> : widen_by<1>)(neighbour, in, full, chunks, out);
}

void widen_row(Neighbour neighbour, const Widener::Chunk* chunk, const Widener::Bends* bends,
               std::size_t chunks, const Tone* in, Tone full, Tone* out) {
    static constexpr std::array kWays{widen_chunks<Neighbour::unused>, widen_chunks<Neighbour::same_window>,
                                      widen_chunks<Neighbour::next_window>, widen_chunks<Neighbour::cubic>};
    kWays[static_cast<int>(neighbour)](chunk, bends, chunks, in, full, out);
}

void blend_cubic(const std::array<const Tone*, 4>& taps, std::span<const CubicWeights> rows, Tone full,
                 std::size_t count, Tone* out) {
    const I16 d;
    const std::array<const Tone*, 4> from = taps;
    constexpr std::size_t kAtOnce = 4;
    for (std::size_t x = 0; x < count; x += kAtOnce * kToneLanes) {
        Tones v[kAtOnce][4];
#pragma GCC unroll 16
        for (std::size_t i = 0; i < 4 * kAtOnce; ++i)
            v[i / 4][i % 4] = hn::Load(d, from[i % 4] + x + i / 4 * kToneLanes);
        Tone* to = out + x;
        for (const CubicWeights weights : rows) {
#pragma GCC unroll 4
            for (std::size_t i = 0; i < kAtOnce; ++i) {
                hn::Store(cubic(v[i][0], v[i][1], v[i][2], v[i][3], hn::Set(d, weights.before),
                                hn::Set(d, weights.minus_next), hn::Set(d, weights.beyond), full),
                          d, to + i * kToneLanes);
            }
            to += count;
        }
    }
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {

HWY_EXPORT(widen_row);
HWY_EXPORT(widen_whole);
HWY_EXPORT(blend_cubic);

static_assert(sizeof(Widener::Chunk) % io::kCacheLine == 0, "the kernel uses aligned loads");

Widener::Widener(std::uint32_t source, const Run& across, Filter filter)
    : neighbour_(filter >= Filter::bicubic ? Neighbour::cubic : Neighbour::unused) {
    // Each group's pixels are dealt into passes, so that those of one pass share a window.
    struct Pixel {
        std::size_t x;
        std::size_t pass;
        std::uint32_t window;
        Between position;
    };
    const auto each_pixel = [&](const auto& take) {
        for (std::size_t start = 0; start < across.total(); start += kPhases) {
            Pixel pixel{start, 0, 0, {}};
            for (bool first = true; pixel.x < start + kPhases; ++pixel.x) {
                const std::optional<std::uint32_t> printed =
                    across.pixel_at(static_cast<std::int64_t>(pixel.x));
                if (!printed) continue;
                pixel.position = enlarged_position(*printed, source, across.printed, filter);
                const bool outside = pixel.position.index - pixel.window >= kPhases;
                if (first || outside) pixel.window = pixel.position.index;
                if (!std::exchange(first, false) && outside) ++pixel.pass;
                take(pixel);
            }
        }
    };
    const std::size_t chunks = io::divide_up(across.total(), kChunkPixels);
    std::vector<std::size_t> passes(chunks);
    if (across.repeats > 1 || filter == Filter::edge)
        each_pixel([&](const Pixel& pixel) {
            passes[pixel.x / kChunkPixels] = std::max(passes[pixel.x / kChunkPixels], pixel.pass);
        });
    std::vector<std::size_t> first_extra(chunks);
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
        first_extra[chunk] = chunks + extra_.size();
        for (std::size_t pass = 0; pass < passes[chunk]; ++pass)
            extra_.push_back({chunk, chunks + extra_.size()});
    }

    const std::size_t ratio = across.printed / source;
    if (across.printed % source == 0 && (ratio == 2 || ratio == 4 || ratio == 8) && across.repeats == 1 &&
        across.before % ratio == across.cut_before % ratio && filter != Filter::edge) {
        std::tie(ratio_, margin_) = std::pair(ratio, std::size_t{across.before} - across.cut_before);
        whole_first_ = io::divide_up(across.before + ratio, kChunkPixels);
        whole_end_ =
            std::max(whole_first_,
                     (across.before + std::max<std::size_t>(across.shown(), ratio) - ratio) / kChunkPixels);
    }

    const std::size_t tables = chunks + extra_.size();
    chunks_ = io::Memory(tables * sizeof(Chunk));
    bends_ = io::Memory(tables * sizeof(Bends));
    constexpr std::uint8_t kPicksZero = 0x80;
    for (Chunk& chunk : std::span(chunks_.as<Chunk>(), tables))
        std::memset(chunk.shuffle, kPicksZero, sizeof chunk.shuffle);
    each_pixel([&](const Pixel& pixel) {
        const std::size_t chunk = pixel.x / kChunkPixels;
        place(pixel.pass == 0 ? chunk : first_extra[chunk] + pixel.pass - 1, pixel.x % kChunkPixels,
              pixel.window, pixel.position);
    });
}

void Widener::place(std::size_t table, std::size_t x, std::uint32_t window, Between position) {
    Chunk& chunk = chunks_.as<Chunk>()[table];
    const std::size_t phase = x % kPhases;
    const std::size_t j = x / kPhases % kPhases;
    const std::size_t block = x / (kPhases * kPhases);
    const std::uint32_t within = position.index - window;
    chunk.window[j][block] = static_cast<std::int32_t>(window * sizeof(Tone));
    chunk.weight[j][block][phase] = position.weight;
    chunk.shuffle[j][block][2 * phase] = 2 * within;
    chunk.shuffle[j][block][2 * phase + 1] = 2 * within + 1;
    if (neighbour_ == Neighbour::cubic) {
        const CubicWeights weights = cubic_weights(position.weight);
        chunk.weight[j][block][phase] = weights.minus_next;
        bends_.as<Bends>()[table].before[j][block][phase] = weights.before;
        bends_.as<Bends>()[table].beyond[j][block][phase] = weights.beyond;
    } else if (position.weight != 0) {
        neighbour_ = std::max(neighbour_, within < 7 ? Neighbour::same_window : Neighbour::next_window);
    }
}

void Widener::widen(const Tone* in, Tone full, std::size_t first_chunk, std::size_t chunks, Tone* out) const {
    const auto run = [&](std::size_t table, std::size_t count, Tone* to) {
        HWY_DYNAMIC_DISPATCH(widen_row)
        (neighbour_, chunks_.as<Chunk>() + table, bends_.as<Bends>() + table, count, in, full, to);
    };
    const std::size_t end = first_chunk + chunks;
    const std::size_t whole = std::clamp(whole_first_, first_chunk, end);
    const std::size_t rest = std::clamp(whole_end_, first_chunk, end);
    if (first_chunk < whole) run(first_chunk, whole - first_chunk, out);
    if (whole < rest) HWY_DYNAMIC_DISPATCH(widen_whole)
    (ratio_, neighbour_, in + (whole * kChunkPixels - margin_) / ratio_, full, rest - whole,
     out + (whole - first_chunk) * kChunkPixels);
    if (rest < end) run(rest, end - rest, out + (rest - first_chunk) * kChunkPixels);
    for (auto pass = std::ranges::lower_bound(extra_, first_chunk, {}, &Pass::chunk);
         pass != extra_.end() && pass->chunk < end; ++pass) {
        alignas(io::kCacheLine) std::array<Tone, kChunkPixels> more;
        run(pass->table, 1, more.data());
        take_larger(more.data(), more.size(), out + (pass->chunk - first_chunk) * kChunkPixels);
    }
}

void blend_cubic(const std::array<const Tone*, 4>& rows, std::span<const CubicWeights> weights, Tone full,
                 std::size_t count, Tone* out) {
    HWY_DYNAMIC_DISPATCH(blend_cubic)(rows, weights, full, count, out);
}

}  // namespace pressfeed::rip
#endif
