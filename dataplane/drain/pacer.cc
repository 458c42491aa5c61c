#include "dataplane/drain/pacer.h"

#include <algorithm>

namespace pressfeed::dataplane {

Clock::time_point Pacer::next_due() const {
    const std::chrono::duration<double> elapsed(static_cast<double>(taken_bytes_) / rate_);
    return start_ + std::chrono::duration_cast<Clock::duration>(elapsed);
}

std::uint32_t Pacer::run_rows(std::size_t row_bytes, double seconds) const {
    return static_cast<std::uint32_t>(std::clamp(rate_ * seconds / static_cast<double>(row_bytes), 1.0, 1e9));
}

}  // namespace pressfeed::dataplane
