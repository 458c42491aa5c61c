#include "rip/screen/screen.h"

#include <algorithm>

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

using Words = hn::Vec<U16>;

/// The bits of `a` that are in `mask`, and the others of `b`.
HWY_INLINE Words select(std::uint16_t mask, Words a, Words b) {
    return hn::Xor(b, hn::And(hn::Xor(a, b), hn::Set(U16(), mask)));
}

HWY_INLINE Tones add_where(hn::Mask<I16> mask, Tones sum, Tones more) {
    return HWY_TARGET <= HWY_AVX3 ? hn::IfThenElse(mask, hn::Add(sum, more), sum)
                                  : hn::Add(sum, hn::IfThenElseZero(mask, more));
}

/// Puts the codes of kCount phases side by side, from bit 14 down. Below them is rubbish.
template <int kBits, int kCount>
HWY_INLINE Words join(const Tones* screened) {
    if constexpr (kCount == 1) {
        return hn::BitCast(U16(), screened[0]);
    } else {
        constexpr int kHalf = kBits * kCount / 2;
        return select(0x7fff & ~(0x7fff >> kHalf), join<kBits, kCount / 2>(screened),
                      hn::ShiftRight<kHalf>(join<kBits, kCount / 2>(screened + kCount / 2)));
    }
}

/// Takes the codes out of eight phases and stores them as kBits bytes for each lane.
template <int kBits>
HWY_INLINE void pack(const Tones (&screened)[kPhases], std::uint8_t* out) {
    constexpr int kPerByte = 8 / kBits;
    const auto first_byte = [&](std::size_t byte) HWY_ATTR {
        return hn::ShiftRight<7>(join<kBits, kPerByte>(&screened[byte * kPerByte]));
    };
    const auto word = [&](std::size_t i) HWY_ATTR {
        return select(0xff, first_byte(2 * i),
                      hn::ShiftLeft<1>(join<kBits, kPerByte>(&screened[(2 * i + 1) * kPerByte])));
    };
    auto* out_words = reinterpret_cast<std::uint16_t*>(out);
    if constexpr (kBits == 1) {
        const hn::Rebind<std::uint8_t, I16> bytes;
        hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(I16(), first_byte(0))), bytes, out);
    } else if constexpr (kBits == 2) {
        hn::StoreU(hn::BitCast(U8(), word(0)), U8(), out);
    } else if constexpr (kBits == 4) {
        hn::StoreInterleaved2(word(0), word(1), U16(), out_words);
    } else {
        hn::StoreInterleaved4(word(0), word(1), word(2), word(3), U16(), out_words);
    }
}

/// Finds each tone among three levels by halving, and stores the codes as pack() does.
HWY_INLINE void pack_of_three(const Tones (&tones)[kPhases], const Tone* thresholds, std::uint8_t* out) {
    const I16 d;
    Tones bytes[2] = {hn::Zero(d), hn::Zero(d)};
#pragma GCC unroll 8
    for (std::size_t phase = 0; phase < kPhases; ++phase) {
        const auto level = [&](std::size_t i) HWY_ATTR {
            return hn::LoadU(d, thresholds + i * Thresholds::kLevelTones + phase * Thresholds::kPhaseTones);
        };
        const auto high = hn::Gt(tones[phase], level(1));
        const auto low = hn::Gt(tones[phase], hn::IfThenElse(high, level(2), level(0)));
        Tones& byte = bytes[phase / 4];
        if (phase % 4 > 0) byte = hn::ShiftLeft<2>(byte);
        byte = add_where(low, add_where(high, byte, hn::Set(d, 2)), hn::Set(d, 1));
    }
    hn::StoreU(hn::BitCast(U8(), hn::Or(bytes[0], hn::ShiftLeft<8>(bytes[1]))), U8(), out);
}

/// The levels that tones between two bounds have to be compared with. They exceed all that come before.
struct Undecided {
    Undecided() = default;
    HWY_INLINE Undecided(const Thresholds& tile, Tones least, Tones most) {
        while (first < tile.levels &&
               hn::AllTrue(I16(), hn::Gt(least, hn::Set(I16(), tile.bounds[first].second))))
            ++first;
        for (end = first;
             end < tile.levels && !hn::AllFalse(I16(), hn::Gt(most, hn::Set(I16(), tile.bounds[end].first)));)
            ++end;
    }

    /// Replaces tones with their codes, at the top of their 15 bits.
    HWY_INLINE void compare(Tones (&tones)[kPhases], const Tone* thresholds) const {
        Tones codes[kPhases];
        for (Tones& code : codes) code = hn::Set(I16(), static_cast<Tone>(first << fraction_bits(4)));
        for (std::size_t level = first; level < end; ++level) {
#pragma GCC unroll 8
            for (std::size_t phase = 0; phase < kPhases; ++phase) {
                const Tones threshold = hn::LoadU(
                    I16(), thresholds + level * Thresholds::kLevelTones + phase * Thresholds::kPhaseTones);
                codes[phase] = add_where(hn::Gt(tones[phase], threshold), codes[phase],
                                         hn::Set(I16(), 1 << fraction_bits(4)));
            }
        }
#pragma GCC unroll 8
        for (std::size_t phase = 0; phase < kPhases; ++phase) tones[phase] = codes[phase];
    }

    std::size_t first = 0;
    std::size_t end = 0;
};

template <int kBits>
HWY_INLINE void load_phases(const Tone* row, const Tone* gains, std::size_t at, Tones (&tones)[kPhases]) {
#pragma GCC unroll 8
    for (std::size_t phase = 0; phase < kPhases; ++phase)
        tones[phase] = hn::Load(I16(), row + at + phase * kChunkGroups);
    if (gains == nullptr) return;
#pragma GCC unroll 8
    for (std::size_t phase = 0; phase < kPhases; ++phase) {
        const Tones more =
            hn::MulFixedPoint15(tones[phase], hn::Load(I16(), gains + at + phase * kChunkGroups));
        tones[phase] = hn::Min(hn::SaturatedAdd(tones[phase], more), hn::Set(I16(), full_tone(kBits)));
    }
}

/// Turns tones into packed codes, of which `room` bytes fit at `out`.
template <int kBits, bool kCompare>
HWY_INLINE void store_codes(Tones (&tones)[kPhases], const Tone* thresholds, const Undecided& undecided,
                            std::size_t room, std::uint8_t* out) {
    constexpr std::size_t kStepBytes = kToneLanes * kBits;
    // The emulated vectors cannot store words at odd addresses.
    HWY_ALIGN std::uint8_t tail[kStepBytes];
    const bool whole = room >= kStepBytes && HWY_TARGET != HWY_EMU128;
    if constexpr (kCompare && kBits == 2) {
        pack_of_three(tones, thresholds, whole ? out : tail);
    } else {
        if constexpr (kCompare) undecided.compare(tones, thresholds);
        pack<kBits>(tones, whole ? out : tail);
    }
    if (HWY_LIKELY(whole)) return;
    for (std::size_t byte = 0; byte < std::min(room, kStepBytes); ++byte) out[byte] = tail[byte];
}

// When blending, the two source rows stay in registers while every output row between them is made.
template <int kBits, bool kCompare, bool kBlend>
void screen_chunks(const ScreenRows rows, const Thresholds& tile, std::size_t top, std::size_t first_chunk,
                   std::size_t chunks) {
    constexpr std::size_t kStepBytes = kToneLanes * kBits;
    const std::size_t first = first_chunk * kChunkGroups;
    const std::size_t end =
        std::min((first_chunk + chunks) * kChunkGroups * kBits, packed_bytes(rows.width, kBits));
    const std::uint32_t period = tile.period;
    const std::size_t segment_tones = tile.levels * Thresholds::kLevelTones;
    const Tone* tile_rows[8];
    std::uint32_t y = static_cast<std::uint32_t>(top + rows.first_row) % tile.height;
    for (std::size_t i = 0; i < rows.weights.size(); ++i, y = y + 1 == tile.height ? 0 : y + 1)
        tile_rows[i] = tile.at(y, 0);

    const std::uint32_t advance = kToneLanes <= period ? kToneLanes : kToneLanes % period;
    std::uint32_t in_tile = static_cast<std::uint32_t>(first) % period;
    for (std::size_t group = first; group * kBits < end; group += kToneLanes) {
        const std::size_t lane = group % kChunkGroups;
        const std::size_t at = (group - lane - first) * kPhases + lane;
        const std::size_t in_row = in_tile / kChunkGroups * segment_tones + in_tile % kChunkGroups;
        in_tile += advance - (in_tile + advance >= period ? period : 0);
        Tones above[kPhases];
        Tones rise[kPhases];
        Tones least = hn::Set(I16(), kBlend ? kSolid : 0);
        Tones most = hn::Set(I16(), kBlend ? 0 : kSolid);
        if constexpr (kBlend) {
            load_phases<kBits>(rows.above, rows.gains, at, above);
            load_phases<kBits>(rows.below, rows.gains, at, rise);
#pragma GCC unroll 8
            for (std::size_t phase = 0; phase < kPhases; ++phase) {
                least = hn::Min(least, hn::Min(rise[phase], above[phase]));
                most = hn::Max(most, hn::Max(rise[phase], above[phase]));
                rise[phase] = hn::Sub(rise[phase], above[phase]);
            }
        }
        const Undecided undecided = kCompare && kBits == 4 ? Undecided(tile, least, most) : Undecided();

        const std::size_t room = end - group * kBits;
        std::uint8_t* out = rows.out.data + group * kBits;
        const std::uint8_t* ahead = rows.slot.data + (group + chunks * kChunkGroups) * kBits;
        for (std::size_t i = 0; i < rows.weights.size();
             ++i, out += rows.out.stride, ahead += rows.slot.stride) {
            const Tone* thresholds = tile_rows[i] + in_row;
            asm("" : "+r"(thresholds));  // Otherwise GCC spends a register on each phase's offset.
            const Tones weight = hn::Set(I16(), rows.weights[i]);
            if constexpr (!kBlend)
                load_phases<kBits>(rows.above + i * rows.above_stride, rows.gains, at, above);
            Tones tones[kPhases];
#pragma GCC unroll 8
            for (std::size_t phase = 0; phase < kPhases; ++phase) {
                Tones tone = above[phase];
                if constexpr (!kCompare)
                    tone = hn::Add(tone, hn::LoadU(I16(), thresholds + phase * Thresholds::kPhaseTones));
                if constexpr (kBlend) tone = hn::Add(tone, hn::MulFixedPoint15(rise[phase], weight));
                tones[phase] = tone;
            }
            // Short runs in many rows defeat the processor's own prefetching, so ask for the next call's.
            for (std::size_t byte = 0; byte < kStepBytes; byte += io::kCacheLine)
                prefetch_for_writing(ahead + byte);
            store_codes<kBits, kCompare>(tones, thresholds, undecided, room, out);
        }
    }
}

template <int kBits, bool kCompare>
void screen_depth(const ScreenRows& rows, const Thresholds& tile, std::size_t top, std::size_t first_chunk,
                  std::size_t chunks) {
    (rows.below == nullptr ? screen_chunks<kBits, kCompare, false>
                           : screen_chunks<kBits, kCompare, true>)(rows, tile, top, first_chunk, chunks);
}

}  // namespace

void screen_rows(int bits, const ScreenRows& rows, const Thresholds& tile, std::size_t top,
                 std::size_t first_chunk, std::size_t chunks) {
    const bool adds = tile.bounds.empty();
    switch (bits) {
        case 1: return screen_depth<1, false>(rows, tile, top, first_chunk, chunks);
        case 2:
            return (adds ? screen_depth<2, false> : screen_depth<2, true>)(rows, tile, top, first_chunk,
                                                                           chunks);
        case 4:
            return (adds ? screen_depth<4, false> : screen_depth<4, true>)(rows, tile, top, first_chunk,
                                                                           chunks);
        default: return screen_depth<8, false>(rows, tile, top, first_chunk, chunks);
    }
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {
namespace {

HWY_EXPORT(screen_rows);

}  // namespace

Screen::Screen(const Settings& settings) {
    for (const Ink& ink : settings.inks) {
        std::size_t sharers = 0;
        std::shared_ptr<const Thresholds> thresholds;
        for (std::size_t other = 0; other < inks_.size(); ++other) {
            const Ink& earlier = settings.inks[other];
            if (earlier.screen != ink.screen) continue;
            ++sharers;
            // Blue noise is unrelated to itself a few rows away, so another row is enough for another phase.
            if (ink.screen.values.empty() && earlier.bits == ink.bits && earlier.drops == ink.drops)
                thresholds = inks_[other].thresholds;
        }
        const std::size_t left =
            sharers * (ink.screen.size.width * 67 / 256 | 1) * (ink.screen.values.empty() ? 0 : 1);
        if (!thresholds) thresholds = std::make_shared<Thresholds>(ink, left, settings.inks.size());
        inks_.push_back(
            {ink.bits, thresholds, sharers * (thresholds->height * 151 / 256) % thresholds->height});
    }
}

void Screen::apply(std::size_t ink, const ScreenRows& rows, std::size_t first_chunk,
                   std::size_t chunks) const {
    const InkScreen& screen = inks_[ink];
    HWY_DYNAMIC_DISPATCH(screen_rows)(screen.bits, rows, *screen.thresholds, screen.top, first_chunk, chunks);
}

int Screen::code(std::size_t ink, Tone tone, std::size_t x, std::size_t y) const {
    const Thresholds& tile = *inks_[ink].thresholds;
    const Tone* threshold = tile.at((y + inks_[ink].top) % tile.height, x / kPhases % tile.period) +
                            x % kPhases * Thresholds::kPhaseTones;
    if (tile.bounds.empty()) return (tone + *threshold) >> fraction_bits(inks_[ink].bits);
    int code = 0;
    for (std::size_t level = 0; level < tile.levels; ++level)
        code += tone > threshold[level * Thresholds::kLevelTones] ? 1 : 0;
    return code;
}

}  // namespace pressfeed::rip
#endif
