#include "io/numa/placement.h"

#include <algorithm>
#include <numeric>

#include "io/thread/threads.h"

namespace pressfeed::io {

const std::vector<int>& Placement::for_worker(std::size_t index) const {
    for (std::size_t group = 0;; group = (group + 1) % groups.size()) {
        if (index < groups[group].size()) return groups[group];
        index -= groups[group].size();
    }
}

Placement place(const Topology& topology, const std::vector<int>& allowed, std::optional<int> device_node) {
    std::vector<std::vector<int>> usable(topology.size());
    for (std::size_t i = 0; i < topology.size(); ++i) {
        std::ranges::set_intersection(topology[i].cpus, allowed, std::back_inserter(usable[i]));
    }
    std::size_t home = std::ranges::max_element(usable, {}, &std::vector<int>::size) - usable.begin();
    for (std::size_t i = 0; i < topology.size(); ++i) {
        if (topology[i].id == device_node) home = i;
    }

    std::vector<std::size_t> nearest_first(topology.size());
    std::iota(nearest_first.begin(), nearest_first.end(), 0);
    std::ranges::stable_sort(nearest_first, {}, [&](std::size_t i) { return topology[home].distances[i]; });
    Placement placement;
    const auto memory =
        std::ranges::find_if(nearest_first, [&](std::size_t i) { return topology[i].has_memory; });
    placement.node = topology[memory == nearest_first.end() ? home : *memory].id;
    for (const std::size_t i : nearest_first) {
        if (!usable[i].empty()) placement.groups.push_back(usable[i]);
    }
    if (placement.groups.empty()) placement.groups.push_back(allowed);
    return placement;
}

Placement place_near(std::optional<int> device_node) {
    return place(discover_topology(), allowed_cpus(), device_node);
}

}  // namespace pressfeed::io
