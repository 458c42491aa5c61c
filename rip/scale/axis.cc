#include "rip/scale/axis.h"

#include <algorithm>

namespace pressfeed::rip {
namespace {

std::uint32_t nearest(std::uint64_t pixel, std::uint64_t source, std::uint64_t output) {
    return (2 * pixel + 1) * source / (2 * output);
}

}  // namespace

Between enlarged_position(std::uint32_t pixel, std::uint32_t source, std::uint32_t output, Filter filter) {
    if (filter == Filter::nearest) return {nearest(pixel, source, output), 0};
    // Positions count in steps of 1 / unit of a source pixel, from the first pixel's centre to the last's.
    const std::int64_t unit = 2 * std::int64_t{output};
    const std::int64_t centre = (2 * std::int64_t{pixel} + 1) * source - output;
    const std::int64_t position =
        std::clamp<std::int64_t>(centre, 0, (source - 1) * unit) * (filter == Filter::edge ? 2 : 1);
    return {static_cast<std::uint32_t>(position / unit),
            static_cast<std::int16_t>(position % unit * 32768 / unit)};
}

void reduced_span(std::uint32_t pixel, std::uint32_t source, std::uint32_t output, Filter filter,
                  Span& span) {
    span.weights.clear();
    if (filter == Filter::nearest) {
        span.first = nearest(pixel, source, output);
        span.weights.push_back(1 << Span::kWeightBits);
        return;
    }
    // In these units a source pixel is `output` long and an output pixel is `source` long.
    const std::uint64_t start = std::uint64_t{pixel} * source;
    span.first = start / output;
    std::uint32_t given = 0;
    for (std::uint64_t end = (span.first + std::uint64_t{1}) * output; given < 1 << Span::kWeightBits;
         end += output) {
        const std::uint32_t due =
            (std::min<std::uint64_t>(end - start, source) << Span::kWeightBits) / source;
        span.weights.push_back(due - given);
        given = due;
    }
}

}  // namespace pressfeed::rip
