#include "dataplane/drain/pacer.h"

#include <fmt/core.h>

#include <algorithm>

namespace pressfeed::dataplane {

Underrun::Underrun(std::uint32_t page, std::uint32_t row)
    : std::runtime_error(
          fmt::format("underrun on page {} at row {}: it was due and had not arrived", page + 1, row)) {}

Clock::time_point Pacer::next_due() const {
    const std::chrono::duration<double> elapsed(static_cast<double>(taken_bytes_) / rate_);
    return start_ + std::chrono::duration_cast<Clock::duration>(elapsed);
}

std::uint32_t Pacer::take(std::uint32_t available, std::size_t row_bytes) {
    constexpr double kRunSeconds = 1e-3;
    const auto rows = static_cast<std::uint32_t>(
        std::clamp<double>(rate_ * kRunSeconds / static_cast<double>(row_bytes), 1, available));
    taken_bytes_ += rows * row_bytes;
    return rows;
}

}  // namespace pressfeed::dataplane
