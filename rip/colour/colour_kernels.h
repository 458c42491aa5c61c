#pragma once
#include "rip/colour/grid.h"
#include "rip/source/image.h"

namespace pressfeed::rip {

// See tone.h for the padding of rows.

/// A place on a grid's axis runs from 0 to this, as an unsigned number.
constexpr int kLastPlace = 32768;

/// Gives each sample of at most 512 pixels a row, in which it runs from 0 to its entry in `tops`.
void split_samples(const Pixels& format, const int* tops, const std::uint8_t* pixels, std::size_t count,
                   Tone* const* rows);

/// Takes interleaved 8-bit `pixels` or, if that is null, rows of `places`. Writes four rows for each table.
void interpolate(const Grid& grid, const std::uint8_t* pixels, const Tone* const* places, std::size_t count,
                 const InkRows& out);

}  // namespace pressfeed::rip
