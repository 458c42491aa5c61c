#pragma once
#include <string_view>

#include "rip/source/image.h"

namespace pressfeed::rip {

/// The header of a binary PBM, PGM, PPM or PAM image.
struct NetpbmHeader {
    static constexpr std::size_t kMostBytes = 4096;

    /// Empty if `text` ends before the header does. Throws if it is malformed.
    static std::optional<NetpbmHeader> parse(std::string_view text);

    [[nodiscard]] std::uint64_t row_bytes() const {
        return packed ? (size.width + 7) / 8 : std::uint64_t{size.width} * depth * (largest > 255 ? 2 : 1);
    }

    std::size_t bytes = 0;
    Size size;
    std::uint32_t depth = 1;
    std::uint32_t largest = 1;
    bool packed = false;  // Eight pixels a byte, and 1 is black.
    ColourSpace space = ColourSpace::grey;
};

}  // namespace pressfeed::rip
