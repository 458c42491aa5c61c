#include "dataplane/ring/sizing.h"

#include <algorithm>
#include <cmath>

namespace pressfeed::dataplane {

std::size_t choose_band_bytes(std::uint64_t job_bytes, std::uint32_t threads) {
    constexpr std::uint64_t kMaxUnpacedRingBytes = 96 << 20;
    constexpr std::uint64_t kLeastBandsPerThread = 32;
    const std::uint64_t bytes =
        std::min(job_bytes / kLeastBandsPerThread, kMaxUnpacedRingBytes / kBandsPerThread) / threads;
    return std::clamp<std::uint64_t>(bytes, 256 << 10, 4 << 20);
}

RingSize size_ring(const Layout& layout, const RingDemand& demand) {
    constexpr double kMaxRingBytes = 1 << 30;
    constexpr double kMaxDepth = 1 << 15;
    const auto band_bytes = static_cast<double>(layout.largest_band());
    const double most = std::min(
        {std::max(2.0, kMaxRingBytes / band_bytes), kMaxDepth, static_cast<double>(layout.band_count())});
    const double wanted =
        kBandsPerThread * demand.threads + std::ceil(demand.rate * demand.reaction_seconds / band_bytes);
    const auto depth = static_cast<std::uint32_t>(std::min(wanted, most));
    // Stalled producers keep their slots. The scheduler lets each hold at most its share of the depth.
    return {depth, depth, 2 * depth + demand.producers};
}

}  // namespace pressfeed::dataplane
