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

/// Takes the codes out of eight phases and stores them as kBits bytes for each lane.
template <int kBits, int kFractionBits>
HWY_INLINE void pack(const Tones (&screened)[kPhases], std::uint8_t* out) {
    constexpr int kWords = (kBits + 1) / 2;
    const U16 d;
    hn::Vec<U16> words[kWords];
#pragma GCC unroll 8
    for (int phase = 0; phase < int{kPhases}; ++phase) {
        // The first pixel goes in the top bits of the first byte, which is the low byte of its word.
        const int bit = phase * kBits % 16;
        const int place = bit / 8 * 8 + (8 - kBits - bit % 8);
        const int shift = place - kFractionBits;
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

/// Replaces tones with the codes of the levels that they exceed.
template <int kBits>
HWY_INLINE void compare(Tones (&tones)[kPhases], const Tone* thresholds, std::size_t levels,
                        const Tone* steps) {
    Tones codes[kPhases];
    for (Tones& code : codes) code = hn::Zero(I16());
#pragma GCC unroll 3
    for (std::size_t level = 0; level < (kBits == 2 ? 3 : levels);
         ++level, thresholds += Thresholds::kLevelTones) {
        const Tones step = hn::Set(I16(), steps[level]);
#pragma GCC unroll 8
        for (std::size_t phase = 0; phase < kPhases; ++phase) {
            const auto exceeds =
                hn::Gt(tones[phase], hn::LoadU(I16(), thresholds + phase * Thresholds::kPhaseTones));
            codes[phase] = HWY_TARGET <= HWY_AVX3
                               ? hn::IfThenElse(exceeds, hn::Add(codes[phase], step), codes[phase])
                               : hn::Add(codes[phase], hn::IfThenElseZero(exceeds, step));
        }
    }
#pragma GCC unroll 8
    for (std::size_t phase = 0; phase < kPhases; ++phase) tones[phase] = codes[phase];
}

// The two source rows stay in registers while every output row between them is made.
template <int kBits, bool kCompare, bool kBlend>
void screen_chunks(const ScreenRows rows, const Thresholds& tile, std::size_t top, std::size_t first_chunk,
                   std::size_t chunks) {
    constexpr std::size_t kStepBytes = kToneLanes * kBits;
    constexpr int kFractionBits = kCompare ? 0 : fraction_bits(kBits);
    const std::size_t first = first_chunk * kChunkGroups;
    const std::size_t end =
        std::min((first_chunk + chunks) * kChunkGroups * kBits, packed_bytes(rows.width, kBits));
    const std::size_t period = tile.period;
    const std::size_t levels = tile.levels;
    Tone steps[16] = {};
    std::ranges::copy(tile.steps, steps);
    const Tone* tile_rows[8];
    for (std::size_t i = 0, y = (top + rows.first_row) % tile.height; i < rows.weights.size();
         ++i, y = y + 1 == tile.height ? 0 : y + 1)
        tile_rows[i] = tile.at(y, 0);

    const std::size_t advance = kToneLanes % period;
    for (std::size_t group = first, in_tile = first % period; group * kBits < end; group += kToneLanes) {
        const std::size_t lane = group % kChunkGroups;
        const std::size_t at = (group - lane - first) * kPhases + lane;
        const std::size_t in_row =
            in_tile / kChunkGroups * levels * Thresholds::kLevelTones + in_tile % kChunkGroups;
        in_tile += advance - (in_tile + advance >= period ? period : 0);
        Tones above[kPhases];
        Tones rise[kPhases];
#pragma GCC unroll 8
        for (std::size_t phase = 0; phase < kPhases; ++phase) {
            const std::size_t index = at + phase * kChunkGroups;
            above[phase] = hn::Load(I16(), rows.above + index);
            if constexpr (kBlend) rise[phase] = hn::Sub(hn::Load(I16(), rows.below + index), above[phase]);
        }

        const std::size_t room = end - group * kBits;
        std::uint8_t* out = rows.out.data + group * kBits;
        for (std::size_t i = 0; i < rows.weights.size(); ++i, out += rows.out.stride) {
            const Tone* thresholds = tile_rows[i] + in_row;
            const Tones weight = hn::Set(I16(), rows.weights[i]);
            Tones screened[kPhases];
#pragma GCC unroll 8
            for (std::size_t phase = 0; phase < kPhases; ++phase) {
                Tones tone = above[phase];
                if constexpr (!kCompare)
                    tone = hn::Add(tone, hn::LoadU(I16(), thresholds + phase * Thresholds::kPhaseTones));
                if constexpr (kBlend) tone = hn::Add(tone, hn::MulFixedPoint15(rise[phase], weight));
                screened[phase] = tone;
            }
            if constexpr (kCompare) compare<kBits>(screened, thresholds, levels, steps);
            // Short runs in many rows defeat the processor's own prefetching, so ask for the next call's.
            prefetch_for_writing(out + chunks * kChunkGroups * kBits);
            // The emulated vectors cannot store words at odd addresses.
            if (HWY_LIKELY(room >= kStepBytes && HWY_TARGET != HWY_EMU128)) {
                pack<kBits, kFractionBits>(screened, out);
            } else {
                HWY_ALIGN std::uint8_t tail[kStepBytes];
                pack<kBits, kFractionBits>(screened, tail);
                for (std::size_t byte = 0; byte < std::min(room, kStepBytes); ++byte) out[byte] = tail[byte];
            }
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
    const bool adds = tile.steps.empty();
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
    if (tile.steps.empty()) return (tone + *threshold) >> fraction_bits(inks_[ink].bits);
    int code = 0;
    for (std::size_t level = 0; level < tile.levels; ++level)
        code += tone > threshold[level * Thresholds::kLevelTones] ? tile.steps[level] : 0;
    return code;
}

}  // namespace pressfeed::rip
#endif
