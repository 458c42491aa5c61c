#pragma once
#include <cstdint>
#include <vector>

#include "rip/settings.h"

namespace pressfeed::rip {

// Where output pixels lie on the source, along one axis. Pixel centres are aligned, and the arithmetic is
// exact, so a pixel's value does not depend on where a band starts.

/// When enlarging: the pixel is `weight` / 32768 of the way from source pixel `index` to the next.
struct Between {
    std::uint32_t index;
    std::int16_t weight;
};
Between enlarged_position(std::uint32_t pixel, std::uint32_t source, std::uint32_t output, Filter filter);

/// When reducing: the pixel is a weighted mean of source pixels from `first` on.
struct Span {
    static constexpr int kWeightBits = 16;  // The weights add up to exactly 1 << kWeightBits.
    std::uint32_t first = 0;
    std::vector<std::uint32_t> weights;
};
/// `bilinear` weighs each source pixel by the area that the output pixel covers, so thin lines survive.
/// `span` is passed in so that its memory is reused.
void reduced_span(std::uint32_t pixel, std::uint32_t source, std::uint32_t output, Filter filter, Span& span);

}  // namespace pressfeed::rip
