#pragma once
#include <array>
#include <cstdint>
#include <optional>

namespace pressfeed::control {

/// A shop as a closed queueing network: each printer asks for a job, waits until it has been made, and then
/// spends some time on it before it asks for the next. Jobs pass through three tiers.
struct Load {
    static constexpr std::array<const char*, 3> kTiers{"producers", "links", "consumers"};

    std::uint32_t printers = 1;
    double think_seconds = 0;
    double start_seconds = 0;         // What a job takes on no tier.
    std::array<double, 3> service{};  // A job's seconds on one machine of each tier.
};

using Machines = std::array<std::uint32_t, 3>;

struct Performance {
    double latency = 0;
    double jobs_per_second = 0;
    std::array<double, 3> busy{};  // Shares of the time.
    std::size_t bottleneck = 0;
};

/// By mean value analysis.
Performance analyse(const Load& load, const Machines& machines);

/// From `least` up. Empty if no number of machines gives that latency.
std::optional<Machines> fewest_machines(const Load& load, double latency, const Machines& least = {1, 1, 1});

}  // namespace pressfeed::control
