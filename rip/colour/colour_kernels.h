#pragma once
#include "rip/colour/grid.h"
#include "rip/source/image.h"

namespace pressfeed::rip {

// See tone.h for the padding of rows.

/// Gives each sample of at most 512 pixels a row. The first `places` become places on a grid's axis, from 0
/// to 32768 as unsigned numbers, and the others amounts.
void split_samples(const Pixels& format, std::size_t places, const std::uint8_t* pixels, std::size_t count,
                   Tone* const* rows);

/// Takes interleaved 8-bit `pixels` or, if that is null, rows of `places`. Writes four rows for each table.
void interpolate(const Grid& grid, const std::uint8_t* pixels, const Tone* const* places, std::size_t count,
                 const InkRows& out);

}  // namespace pressfeed::rip
