#pragma once
#include <numeric>

#include "io/memory/memory.h"
#include "io/rotate/turn.h"

namespace pressfeed::io {

/// The kernels may read this far past the end of a row. They write no byte too many, and pad with zeros.
constexpr std::size_t kTurnSlackBytes = 64;

/// The fewest elements that fill whole cache lines.
constexpr std::size_t elements_in_lines(std::size_t bits) { return std::lcm(8 * kCacheLine, bits) / bits; }

/// Turns a matrix in memory, on the calling thread.
void turn_in_memory(Shape shape, Turn turn, RowsIn in, RowsOut out);

/// Transposes a block that is small enough for the cache.
void transpose_block(Shape shape, RowsIn in, RowsOut out);

/// Writes the `count` elements that end before element `end` of `in`, last first.
void reverse_elements(std::size_t bits, const std::uint8_t* in, std::size_t end, std::size_t count,
                      std::uint8_t* out);

}  // namespace pressfeed::io
