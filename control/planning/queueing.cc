#include "control/planning/queueing.h"

#include <algorithm>

namespace pressfeed::control {
namespace {

constexpr std::uint32_t kMostMachines = 1000;  // In a tier.

}  // namespace

// The textbook adds the tiers' residence times. A job's bands are in all tiers at once, so here the longest
// counts.
Performance analyse(const Load& load, const Machines& machines) {
    Performance result;
    std::array<double, 3> queued{};
    for (std::uint32_t clients = 1; clients <= load.printers; ++clients) {
        std::array<double, 3> residence{};
        for (std::size_t tier = 0; tier < machines.size(); ++tier)
            residence[tier] = load.service[tier] / machines[tier] * (1 + queued[tier]);
        result.bottleneck = std::ranges::max_element(residence) - residence.begin();
        result.latency = load.start_seconds + residence[result.bottleneck];
        result.jobs_per_second = clients / (load.think_seconds + result.latency);
        for (std::size_t tier = 0; tier < machines.size(); ++tier) {
            queued[tier] = result.jobs_per_second * residence[tier];
            result.busy[tier] = result.jobs_per_second * load.service[tier] / machines[tier];
        }
    }
    return result;
}

// Only the bottleneck can shorten the latency, so no machine that is added to it is one too many.
std::optional<Machines> fewest_machines(const Load& load, double latency, const Machines& least) {
    for (Machines machines = least;;) {
        const Performance result = analyse(load, machines);
        if (result.latency <= latency) return machines;
        if (++machines[result.bottleneck] > kMostMachines) return std::nullopt;
    }
}

}  // namespace pressfeed::control
