#pragma once
#include <array>
#include <cstddef>
#include <cstdint>

namespace pressfeed::rip {

constexpr std::size_t kNoiseSide = 256;

/// A tile that repeats without a seam, row by row: the order in which its pixels get a drop as tone
/// rises. Every value from 0 to 65535 occurs once. make_blue_noise.cc writes it during the build.
extern const std::array<std::uint16_t, kNoiseSide * kNoiseSide> kBlueNoiseRanks;

}  // namespace pressfeed::rip
