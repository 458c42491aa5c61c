#pragma once
#include <array>
#include <cstdint>

#include "rip/colour/grid.h"
#include "rip/tone.h"

namespace pressfeed::rip {

// Each kernel turns a row of interleaved 8-bit pixels into rows of tones. See tone.h for the padding.

using ToneCurve = std::array<std::int32_t, 256>;

void look_up_grey(const ToneCurve& curve, const std::uint8_t* pixels, std::size_t count, Tone* out);
void interpolate_rgb(const Grid& grid, const std::uint8_t* pixels, std::size_t count, const InkRows& out);
void interpolate_cmyk(const Grid& grid, const std::uint8_t* pixels, std::size_t count, const InkRows& out);
/// CMYK that is already in the printer's inks: 255 becomes `full`.
void pass_cmyk(Tone full, const std::uint8_t* pixels, std::size_t count, const InkRows& out);

}  // namespace pressfeed::rip
