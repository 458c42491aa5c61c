#pragma once
#include <cstddef>
#include <cstdint>

namespace pressfeed::io {

/// One of the eight ways to turn or mirror a matrix. The reversals come first, then the transposition.
struct Turn {
    bool reverse_columns = false;
    bool reverse_rows = false;
    bool transpose = false;

    static constexpr Turn mirror() { return {true, false, false}; }
    static constexpr Turn clockwise(int degrees) {
        return {degrees >= 180, degrees == 90 || degrees == 180, degrees % 180 != 0};
    }
    /// What shows an image that has this Exif or TIFF orientation, from 1 to 8.
    static constexpr Turn from_orientation(int o) {
        return {o == 2 || o == 3 || o == 7 || o == 8, o == 3 || o == 4 || o == 6 || o == 7, o >= 5};
    }
    static constexpr Turn from_number(unsigned n) { return {(n & 1) != 0, (n & 2) != 0, (n & 4) != 0}; }

    /// From 0, which changes nothing, to 7.
    [[nodiscard]] constexpr unsigned number() const {
        return (reverse_columns ? 1 : 0) | (reverse_rows ? 2 : 0) | (transpose ? 4 : 0);
    }
    [[nodiscard]] constexpr Turn then(Turn next) const {
        return {reverse_columns != (transpose ? next.reverse_rows : next.reverse_columns),
                reverse_rows != (transpose ? next.reverse_columns : next.reverse_rows),
                transpose != next.transpose};
    }
    bool operator==(const Turn&) const = default;
};

/// A row-major matrix. Elements smaller than a byte start in its top bits, and each row ends on a byte.
struct Shape {
    std::uint64_t width = 0;
    std::uint64_t height = 0;
    std::size_t bits = 8;  // Of an element: 1, 2, 4 or a multiple of 8.

    [[nodiscard]] constexpr std::uint64_t bytes_of(std::uint64_t elements) const {
        return (elements * bits + 7) / 8;
    }
    [[nodiscard]] constexpr std::uint64_t row_bytes() const { return bytes_of(width); }
    [[nodiscard]] constexpr std::uint64_t bytes() const { return row_bytes() * height; }
    [[nodiscard]] constexpr Shape turned(Turn turn) const {
        return turn.transpose ? Shape{height, width, bits} : *this;
    }
};

/// Rows in memory, which may run backwards.
template <typename Byte>
struct Strided {
    Byte* data = nullptr;
    std::ptrdiff_t stride = 0;

    [[nodiscard]] Byte* row(std::size_t y) const { return data + static_cast<std::ptrdiff_t>(y) * stride; }
    [[nodiscard]] Strided from(std::size_t y, std::size_t byte) const { return {row(y) + byte, stride}; }
    [[nodiscard]] Strided reversed_if(bool reverse, std::size_t rows) const {
        return reverse ? Strided{row(rows - 1), -stride} : *this;
    }
};
using RowsIn = Strided<const std::uint8_t>;
using RowsOut = Strided<std::uint8_t>;

}  // namespace pressfeed::io
