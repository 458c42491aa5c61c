#pragma once
#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>

namespace pressfeed::rip {

constexpr std::size_t kMaxInks = 16;
using InkSet = std::bitset<kMaxInks>;

/// A volume of one ink, in 15 bits. Where drop sizes are evenly spaced it is a fixed-point drop code: the top
/// `bits` are the code and the rest is the fraction that the screen turns into a density of drops.
using Tone = std::int16_t;

constexpr int fraction_bits(int bits) { return 15 - bits; }
/// The tone of a solid: the largest code and no fraction.
constexpr Tone full_tone(int bits) { return static_cast<Tone>(((1 << bits) - 1) << fraction_bits(bits)); }

/// Before an ink's curve applies, an amount of it runs from 0 to this at any bit depth.
constexpr Tone kSolid = full_tone(8);

/// One row of tones for each ink.
using InkRows = std::array<Tone*, kMaxInks>;

/// Kernels work on whole chunks of this many pixels, so rows of tones are padded to a multiple of it.
constexpr std::size_t kChunkPixels = 256;
/// For the same reason, kernels may read this far past the end of a row of source pixels.
constexpr std::size_t kRowSlackBytes = 8 * kChunkPixels;

// At output resolution a chunk is stored by phase: first pixel 0 of each group of 8, then pixel 1 of
// each, and so on. The pixels that share an output byte then share a vector lane, and packing needs no
// shuffle. The order is the same for every vector width.
constexpr std::size_t kPhases = 8;
constexpr std::size_t kChunkGroups = kChunkPixels / kPhases;

/// Where pixel `x` is in a row stored by phase.
constexpr std::size_t phase_index(std::size_t x) {
    const std::size_t within = x % kChunkPixels;
    return x - within + within % kPhases * kChunkGroups + within / kPhases;
}

/// The size of a row of packed drop codes.
constexpr std::size_t packed_bytes(std::size_t pixels, int bits) { return (pixels * bits + 7) / 8; }

}  // namespace pressfeed::rip
