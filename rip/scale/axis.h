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
/// For `edge`, that is on the source once it has been doubled.
Between enlarged_position(std::uint32_t pixel, std::uint32_t source, std::uint32_t output, Filter filter);

/// Catmull-Rom's weights, of 32768, for the pixels before, after and two after `index`. The second can
/// be a whole 32768, which exists only as a negative 16-bit number.
struct CubicWeights {
    std::int16_t before;
    std::int16_t minus_next;
    std::int16_t beyond;
};

constexpr CubicWeights cubic_weights(std::int16_t weight) {
    const std::int64_t t = weight;
    constexpr std::int64_t kOne = 32768;
    const auto scaled = [](std::int64_t value) {
        return static_cast<std::int16_t>((value + kOne * kOne) >> 31);
    };
    return {scaled(-t * (kOne - t) * (kOne - t)), scaled(-t * (kOne * kOne + 4 * kOne * t - 3 * t * t)),
            scaled(-t * t * (kOne - t))};
}

/// When reducing: the pixel is a weighted mean of source pixels from `first` on.
struct Span {
    static constexpr int kWeightBits = 16;  // The weights add up to exactly 1 << kWeightBits.
    std::uint32_t first = 0;
    std::vector<std::uint32_t> weights;
};
/// Every filter but `nearest` weighs each source pixel by the area that the output pixel covers, so thin
/// lines survive. `span` is passed in so that its memory is reused.
void reduced_span(std::uint32_t pixel, std::uint32_t source, std::uint32_t output, Filter filter, Span& span);

}  // namespace pressfeed::rip
