#pragma once
#include <optional>
#include <string>
#include <vector>

namespace pressfeed::io {

struct NumaNode {
    int id = 0;
    std::vector<int> cpus;
    bool has_memory = true;
    std::vector<int> distances;  // To each node, in the topology's order.
};
using Topology = std::vector<NumaNode>;

/// This host's. A kernel without NUMA has one node.
Topology discover_topology();
/// The node of the network card that has this address, if the host says.
std::optional<int> node_of_interface(const std::string& address);

/// Where a process keeps its bands and its threads.
struct Placement {
    int node = 0;                          // For rings and buffers.
    std::vector<std::vector<int>> groups;  // The allowed processors, node by node, nearest first.

    /// For the threads that move and read bands.
    [[nodiscard]] const std::vector<int>& near() const { return groups.front(); }
    /// For a rendering thread. They fill the nearest node first, and float within their own.
    [[nodiscard]] const std::vector<int>& for_worker(std::size_t index) const;
};

/// Memory goes on the device's node, and threads as near to it as `allowed` permits. Without a device,
/// the node with the most allowed processors takes its place.
Placement place(const Topology& topology, const std::vector<int>& allowed, std::optional<int> device_node);
/// The same for this host and this thread's allowed processors.
Placement place_near(std::optional<int> device_node);

}  // namespace pressfeed::io
