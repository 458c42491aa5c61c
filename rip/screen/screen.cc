#include "rip/screen/screen.h"

#include <cstring>

#include "rip/screen/blue_noise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/screen/screen.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {
namespace {

// The slot was last read on another processor, and a plain prefetch would leave that one its copy. GCC emits
// this instruction only for a target that names it, but every processor with AVX2 accepts it.
HWY_INLINE void prefetch_for_writing(const std::uint8_t* place) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    asm("prefetchw (%0)" : : "r"(place));
#else
    __builtin_prefetch(place, 1);
#endif
}

/// Takes the codes out of eight phases and stores them as kBits bytes for each lane.
template <int kBits>
HWY_INLINE void pack(const Tones (&screened)[kPhases], std::uint8_t* out) {
    constexpr int kWords = (kBits + 1) / 2;
    const U16 d;
    hn::Vec<U16> words[kWords];
#pragma GCC unroll 8
    for (int phase = 0; phase < int{kPhases}; ++phase) {
        // The first pixel goes in the top bits of the first byte, which is the low byte of its word.
        const int bit = phase * kBits % 16;
        const int place = bit / 8 * 8 + (8 - kBits - bit % 8);
        const int shift = place - fraction_bits(kBits);
        const auto tone = hn::BitCast(d, screened[phase]);
        const auto moved = shift > 0 ? hn::ShiftLeftSame(tone, shift) : hn::ShiftRightSame(tone, -shift);
        const auto mask = hn::Set(d, ((1 << kBits) - 1) << place);
        auto& word = words[phase * kBits / 16];
        word = bit == 0 ? hn::And(moved, mask) : hn::OrAnd(word, moved, mask);
    }
    auto* out_words = reinterpret_cast<std::uint16_t*>(out);
    if constexpr (kBits == 1) {
        const hn::Rebind<std::uint8_t, I16> bytes;
        hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(I16(), words[0])), bytes, out);
    } else if constexpr (kBits == 2) {
        hn::StoreU(hn::BitCast(U8(), words[0]), U8(), out);
    } else if constexpr (kBits == 4) {
        hn::StoreInterleaved2(words[0], words[1], d, out_words);
    } else {
        hn::StoreInterleaved4(words[0], words[1], words[2], words[3], d, out_words);
    }
}

// The two source rows stay in registers while every output row between them is made.
template <int kBits, bool kBlend>
void screen_chunks(const ScreenRows rows, const Tone* tile, std::size_t first_chunk, std::size_t chunks) {
    constexpr std::size_t kStepBytes = kToneLanes * kBits;
    const std::size_t end = std::min((first_chunk + chunks) * kChunkGroups * kBits, rows.row_bytes);
    for (std::size_t group = first_chunk * kChunkGroups; group * kBits < end; group += kToneLanes) {
        const std::size_t lane = group % kChunkGroups;
        const std::size_t at = (group - lane) * kPhases + lane;
        Tones above[kPhases];
        Tones rise[kPhases];
#pragma GCC unroll 8
        for (std::size_t phase = 0; phase < kPhases; ++phase) {
            const std::size_t index = at + phase * kChunkGroups;
            above[phase] = hn::Load(I16(), rows.above + index);
            if constexpr (kBlend) rise[phase] = hn::Sub(hn::Load(I16(), rows.below + index), above[phase]);
        }

        const std::size_t room = end - group * kBits;
        std::uint8_t* out = rows.out + group * kBits;
        for (std::size_t i = 0; i < rows.weights.size(); ++i, out += rows.row_bytes) {
            const Tone* thresholds = tile + (rows.first_row + i) % kNoiseSide * kNoiseSide + lane;
            const Tones weight = hn::Set(I16(), rows.weights[i]);
            Tones screened[kPhases];
#pragma GCC unroll 8
            for (std::size_t phase = 0; phase < kPhases; ++phase) {
                Tones tone = hn::Add(above[phase], hn::Load(I16(), thresholds + phase * kChunkGroups));
                if constexpr (kBlend) tone = hn::Add(tone, hn::MulFixedPoint15(rise[phase], weight));
                screened[phase] = tone;
            }
            // Short runs in many rows defeat the processor's own prefetching, so ask for the next call's.
            prefetch_for_writing(out + chunks * kChunkGroups * kBits);
            // The emulated vectors cannot store words at odd addresses.
            if (HWY_LIKELY(room >= kStepBytes && HWY_TARGET != HWY_EMU128)) {
                pack<kBits>(screened, out);
            } else {
                HWY_ALIGN std::uint8_t tail[kStepBytes];
                pack<kBits>(screened, tail);
                for (std::size_t byte = 0; byte < std::min(room, kStepBytes); ++byte) out[byte] = tail[byte];
            }
        }
    }
}

template <int kBits>
void screen_depth(const ScreenRows& rows, const Tone* tile, std::size_t first_chunk, std::size_t chunks) {
    if (rows.below == nullptr) return screen_chunks<kBits, false>(rows, tile, first_chunk, chunks);
    screen_chunks<kBits, true>(rows, tile, first_chunk, chunks);
}

}  // namespace

void screen_rows(int bits, const ScreenRows& rows, const Tone* tile, std::size_t first_chunk,
                 std::size_t chunks) {
    switch (bits) {
        case 1: return screen_depth<1>(rows, tile, first_chunk, chunks);
        case 2: return screen_depth<2>(rows, tile, first_chunk, chunks);
        case 4: return screen_depth<4>(rows, tile, first_chunk, chunks);
        default: return screen_depth<8>(rows, tile, first_chunk, chunks);
    }
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {
namespace {

HWY_EXPORT(screen_rows);

static_assert(kNoiseSide == kChunkPixels, "every chunk of a row uses the same thresholds");
constexpr std::size_t kTileTones = kNoiseSide * kNoiseSide;

// Continuous tone has one threshold. It is just under 1 / inks of a code, not a half, so that rounding
// cannot lift the sum of a pixel's codes over the ink limit; the 2 covers the scaler's own rounding.
constexpr Tone kContinuousThreshold = (1 << fraction_bits(8)) / kInkCount - 2;

}  // namespace

Screen::Screen(int bits) : bits_(bits), thresholds_(kInkCount * kTileTones * sizeof(Tone)) {
    Tone* out = thresholds_.as<Tone>();
    if (bits == 8) {
        std::fill_n(out, kInkCount * kTileTones, kContinuousThreshold);
        return;
    }
    for (std::size_t ink = 0; ink < kInkCount; ++ink) {
        // Blue noise is unrelated to itself a few pixels away, so any well-separated shifts will do.
        for (std::size_t y = 0; y < kNoiseSide; ++y, out += kNoiseSide) {
            const std::uint16_t* ranks = &kBlueNoiseRanks[(y + ink * 151) % kNoiseSide * kNoiseSide];
            for (std::size_t x = 0; x < kNoiseSide; ++x) {
                out[phase_index(x)] = static_cast<Tone>(ranks[(x + ink * 67) % kNoiseSide] >> (bits + 1));
            }
        }
    }
}

void Screen::apply(int ink, const ScreenRows& rows, std::size_t first_chunk, std::size_t chunks) const {
    HWY_DYNAMIC_DISPATCH(screen_rows)
    (bits_, rows, thresholds_.as<Tone>() + ink * kTileTones, first_chunk, chunks);
}

Tone Screen::threshold(int ink, std::size_t x, std::size_t y) const {
    return thresholds_
        .as<Tone>()[ink * kTileTones + y % kNoiseSide * kNoiseSide + phase_index(x % kNoiseSide)];
}

}  // namespace pressfeed::rip
#endif
