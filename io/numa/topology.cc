#include <numa.h>

#include <fstream>

#include "io/net/interfaces.h"
#include "io/numa/placement.h"
#include "io/thread/threads.h"

namespace pressfeed::io {
namespace {

Topology read_topology() {
    Topology topology;
    for (int id = 0; numa_available() >= 0 && id <= numa_max_node(); ++id) {
        if (numa_bitmask_isbitset(numa_nodes_ptr, id) == 0) continue;
        topology.push_back({id, {}, numa_bitmask_isbitset(numa_all_nodes_ptr, id) != 0, {}});
        for (int cpu = 0; cpu < numa_num_configured_cpus(); ++cpu) {
            if (numa_node_of_cpu(cpu) == id) topology.back().cpus.push_back(cpu);
        }
    }
    for (NumaNode& from : topology) {
        for (const NumaNode& to : topology) from.distances.push_back(numa_distance(from.id, to.id));
    }
    return topology.empty() ? Topology{{0, allowed_cpus(), true, {10}}} : topology;
}

}  // namespace

// Read once, which also keeps libnuma's unlocked caches to one thread.
Topology discover_topology() {
    static const Topology topology = read_topology();
    return topology;
}

std::optional<int> node_of_interface(const std::string& address) {
    const std::optional<std::string> name = interface_name(address);
    int node = -1;
    if (name && std::ifstream(std::string("/sys/class/net/") + *name + "/device/numa_node") >> node &&
        node >= 0)
        return node;
    return std::nullopt;
}

}  // namespace pressfeed::io
