#include "rip/scale/widener.h"

#include "rip/scale/axis.h"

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
HWY_INLINE Tones widen_groups(const Tone* in, const Widener::Chunk& chunk, std::size_t j, std::size_t block) {
    const std::int32_t* windows = &chunk.window[j][block];
    const Tones shuffle = hn::BitCast(I16(), hn::Load(U8(), chunk.shuffle[j][block]));
    const Tones window = load_blocks(I16(), in, windows, 1);
    const Tones left = hn::TableLookupBytesOr0(window, shuffle);
    if constexpr (kNeighbour == Neighbour::unused) return left;
    const Tones next = kNeighbour == Neighbour::same_window ? hn::ShiftRightLanes<1>(I16(), window)
                                                            : load_blocks(I16(), in + 1, windows, 1);
    return blend(left, hn::TableLookupBytesOr0(next, shuffle), hn::Load(I16(), chunk.weight[j][block]));
}

template <Neighbour kNeighbour>
void widen_chunks(const Widener::Chunk* chunk, std::size_t chunks, const Tone* in, Tone* out) {
    for (; chunks > 0; --chunks, ++chunk, out += kChunkPixels) {
        for (std::size_t lane = 0; lane < kChunkGroups; lane += kToneLanes) {
            Tones v[kPhases];
#pragma GCC unroll 8
            for (std::size_t j = 0; j < kPhases; ++j)
                v[j] = widen_groups<kNeighbour>(in, *chunk, j, lane / 8);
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

}  // namespace

void widen_row(Neighbour neighbour, const Widener::Chunk* chunk, std::size_t chunks, const Tone* in,
               Tone* out) {
    switch (neighbour) {
        case Neighbour::unused: return widen_chunks<Neighbour::unused>(chunk, chunks, in, out);
        case Neighbour::same_window: return widen_chunks<Neighbour::same_window>(chunk, chunks, in, out);
        case Neighbour::next_window: return widen_chunks<Neighbour::next_window>(chunk, chunks, in, out);
    }
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {

HWY_EXPORT(widen_row);

static_assert(sizeof(Widener::Chunk) % io::kCacheLine == 0, "the kernel uses aligned loads");

Widener::Widener(std::uint32_t source, std::uint32_t output, Filter filter)
    : chunks_(io::divide_up(output, kChunkPixels) * sizeof(Chunk)) {
    constexpr std::uint8_t kPicksZero = 0x80;
    std::uint32_t window = 0;
    for (std::uint32_t x = 0; x < io::round_up(output, kChunkPixels); ++x) {
        Chunk& chunk = chunks_.as<Chunk>()[x / kChunkPixels];
        const std::size_t phase = x % kPhases;
        const std::size_t j = x / kPhases % kPhases;
        const std::size_t block = x % kChunkPixels / (kPhases * kPhases);
        std::uint8_t* shuffle = &chunk.shuffle[j][block][2 * phase];
        if (x >= output) {
            shuffle[0] = shuffle[1] = kPicksZero;
            continue;
        }
        const Between position = enlarged_position(x, source, output, filter);
        if (phase == 0) window = position.index;
        const std::uint32_t within = position.index - window;
        chunk.window[j][block] = static_cast<std::int32_t>(window * sizeof(Tone));
        chunk.weight[j][block][phase] = position.weight;
        shuffle[0] = 2 * within;
        shuffle[1] = 2 * within + 1;
        if (position.weight != 0) {
            neighbour_ = std::max(neighbour_, within < 7 ? Neighbour::same_window : Neighbour::next_window);
        }
    }
}

void Widener::widen(const Tone* in, std::size_t first_chunk, std::size_t chunks, Tone* out) const {
    HWY_DYNAMIC_DISPATCH(widen_row)
    (neighbour_, chunks_.as<Chunk>() + first_chunk, chunks, in, out + first_chunk * kChunkPixels);
}

}  // namespace pressfeed::rip
#endif
