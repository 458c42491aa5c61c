#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace pressfeed::rip {

/// Adds up the drops of packed rows, in boxes that are `box` pixels wide.
class DropCounter {
public:
    /// What each code adds. A byte's codes add at most 255. At 8 bits, a code adds itself.
    using Weights = std::array<std::uint8_t, 16>;

    /// `box` is a multiple or a divisor of the pixels in a byte.
    DropCounter(std::uint32_t width, int bits, std::uint32_t box, const Weights& weights);

    /// Adds `rows` rows that have no gaps between them.
    void add(const std::uint8_t* packed, std::uint32_t rows);
    /// Each box's sum since the last call, from the left. Valid until the next call to either.
    std::span<const std::uint64_t> take();

    /// For each value of a byte's low and then its high four bits, what they add to a box.
    using NibbleSums = std::array<std::uint8_t, 32>;

private:
    void fold_columns();

    std::size_t row_bytes_;
    std::size_t box_bytes_;
    std::vector<NibbleSums> parts_;       // One for each box that shares a byte.
    std::vector<std::uint16_t> columns_;  // For each part, the sum of each column of bytes.
    std::uint32_t column_rows_ = 0;
    std::vector<std::uint64_t> sums_;
    std::vector<std::uint64_t> taken_;
};

}  // namespace pressfeed::rip
