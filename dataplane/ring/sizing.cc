#include "dataplane/ring/sizing.h"

#include <algorithm>

namespace pressfeed::dataplane {
namespace {

/// The most bands in a row, up to `most`, that it takes to hold `bytes`. Small pages make small bands.
std::uint64_t bands_to_hold(const Layout& layout, double bytes, std::uint64_t most) {
    std::uint64_t longest = 0;
    double held = 0;
    for (BandNumber first = 0, end = 0; end < layout.band_count() && longest < most; ++first) {
        while (held < bytes && end < layout.band_count())
            held += static_cast<double>(layout.place(end++).bytes);
        longest = std::max(longest, end - first);
        held -= static_cast<double>(layout.place(first).bytes);
    }
    return std::min(longest, most);
}

}  // namespace

std::size_t choose_band_bytes(std::uint64_t job_bytes, std::uint32_t threads, double reserve_bytes) {
    constexpr std::uint64_t kMaxUnpacedRingBytes = 96 << 20;
    constexpr std::uint64_t kLeastBandsPerThread = 32;
    std::uint64_t bytes =
        std::min(job_bytes / kLeastBandsPerThread, kMaxUnpacedRingBytes / kBandsPerThread) / threads;
    if (reserve_bytes > 0) bytes = std::min(bytes, static_cast<std::uint64_t>(reserve_bytes / 32));
    return std::clamp<std::uint64_t>(bytes, 256 << 10, 4 << 20);
}

RingSize size_ring(const Layout& layout, const RingDemand& demand) {
    constexpr std::uint64_t kMaxRingBytes = 1 << 30;
    constexpr std::uint64_t kMaxDepth = 1 << 15;
    const std::uint64_t most = std::min(
        std::clamp<std::uint64_t>(kMaxRingBytes / layout.largest_band(), 2, kMaxDepth), layout.band_count());
    const std::uint64_t at_work =
        std::max(std::uint64_t{kBandsPerThread} * demand.threads, demand.run_bands * demand.producers);
    const std::uint64_t reserve =
        demand.rate > 0 ? bands_to_hold(layout, std::max(1.0, demand.rate * demand.reaction_seconds), most)
                        : 0;
    const auto depth = static_cast<std::uint32_t>(std::min(at_work + reserve, most));
    const auto max_depth =
        static_cast<std::uint32_t>(demand.rate > 0 ? std::min(4 * std::uint64_t{depth}, most) : depth);
    // Stalled producers keep their slots. The scheduler lets each hold at most its share of these.
    const auto spare = static_cast<std::uint32_t>(std::min<std::uint64_t>(depth + demand.producers, at_work));
    return {depth, max_depth, max_depth + spare};
}

}  // namespace pressfeed::dataplane
