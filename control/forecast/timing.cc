#include "control/forecast/timing.h"

#include <algorithm>

namespace pressfeed::control {

double speed_of(const wire::Host& host) {
    return host.reference_seconds() > 0 ? static_cast<double>(host.reference_bytes()) /
                                              host.reference_seconds() / kStandardBytesPerSecond
                                        : 1;
}

double reading_work(double bytes, bool stores) { return bytes * (stores ? 5e-10 : 1.3e-10); }

double seconds_on(const Work& work, double bytes, std::span<const Renderer> group, const Reader& reader) {
    constexpr double kStartSeconds = 0.002;
    constexpr double kSlowPage = 0.4;
    if (group.empty()) return HUGE_VAL;
    double power = 0;
    double slowest = HUGE_VAL;
    double remote_links = 0;
    bool local = false;
    for (const Renderer& producer : group) {
        power += producer.speed * producer.processors;
        slowest = std::min(slowest, producer.speed);
        remote_links += producer.bandwidth;
        local |= producer.local;
    }
    const double reading = reading_work(bytes, reader.stores);
    // Interpreters share a page only once it has shown itself to be slow.
    const double unshared = std::min(work.page, kSlowPage) * (1 - slowest / power);
    const double together =
        (work.shared - unshared + work.alone * static_cast<double>(group.size()) + (local ? reading : 0)) /
        power / kEfficiency;
    const double one_thread = std::max(work.alone / slowest, reading / reader.speed);
    // Two limits that are about equal get in each other's way.
    const double computing = std::pow(std::pow(together, 4) + std::pow(one_thread, 4), 0.25);
    return kStartSeconds + (work.start + unshared) / slowest +
           std::max(computing, local ? 0 : bytes / std::min(remote_links, reader.bandwidth));
}

std::optional<std::uint32_t> producers_for(const Work& work, double bytes, Renderer each,
                                           const Reader& reader, double seconds) {
    constexpr std::size_t kMostProducers = 64;  // Of one job.
    each.local = false;
    for (std::vector<Renderer> group{each}; group.size() <= kMostProducers; group.push_back(each)) {
        if (seconds_on(work, bytes, group, reader) <= seconds) return group.size();
    }
    return std::nullopt;
}

}  // namespace pressfeed::control
