#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "rip/source/image.h"

namespace pressfeed::rip {

/// How a file stores its pixels, and their conversion to the form that Image describes.
struct Samples {
    int bits = 8;       // 1, 2, 4, 8, or 16 in this machine's byte order.
    int per_pixel = 3;  // The colours, then alpha if there is one more.
    bool premultiplied = false;
    bool inverted = false;
    std::vector<std::array<std::uint8_t, 4>> palette;  // RGBA, an entry for every index.

    /// Sets what follows from the samples in `image`, whose space and profile must be set already.
    void describe(Image& image) const;

    /// True if rows need no conversion.
    [[nodiscard]] bool plain(ColourSpace space) const;
    [[nodiscard]] std::size_t row_bytes(std::size_t width) const {
        return (width * per_pixel * bits + 7) / 8;
    }

    /// `in` and `out` may be the same only where the two rows have the same size.
    void convert(const std::uint8_t* in, const Image& image, std::uint8_t* out) const;
};

}  // namespace pressfeed::rip
