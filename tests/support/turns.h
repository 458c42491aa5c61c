#pragma once
#include "io/rotate/turn.h"
#include "tests/support/files.h"

namespace pressfeed::test {

/// The reference for every turn: one element at a time.
inline ByteVector turn_plainly(io::Shape shape, io::Turn turn, const std::uint8_t* in) {
    const io::Shape turned = shape.turned(turn);
    const std::size_t in_row = shape.row_bytes() * 8;
    const std::size_t out_row = turned.row_bytes() * 8;
    const std::size_t bits = shape.bits;
    ByteVector result(turned.bytes());
    std::uint8_t* out = result.data();
    for (std::size_t y = 0; y < shape.height; ++y) {
        for (std::size_t x = 0; x < shape.width; ++x) {
            const std::size_t column = turn.reverse_columns ? shape.width - 1 - x : x;
            const std::size_t row = turn.reverse_rows ? shape.height - 1 - y : y;
            const std::size_t from = y * in_row + x * bits;
            const std::size_t to =
                turn.transpose ? column * out_row + row * bits : row * out_row + column * bits;
            if (bits < 8)
                out[to / 8] |= (in[from / 8] >> (8 - bits - from % 8) & ((1 << bits) - 1))
                               << (8 - bits - to % 8);
            for (std::size_t i = 0; i < bits / 8; ++i) out[to / 8 + i] = in[from / 8 + i];
        }
    }
    return result;
}

}  // namespace pressfeed::test
