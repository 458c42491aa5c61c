#include <arpa/inet.h>
#include <ifaddrs.h>
#include <numa.h>

#include <array>
#include <fstream>
#include <memory>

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

std::string text_of(const sockaddr& address) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (address.sa_family == AF_INET) {
        inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in&>(address).sin_addr, text.data(), text.size());
    } else if (address.sa_family == AF_INET6) {
        inet_ntop(AF_INET6, &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr, text.data(),
                  text.size());
    }
    return text.data();
}

}  // namespace

// Read once, which also keeps libnuma's unlocked caches to one thread.
Topology discover_topology() {
    static const Topology topology = read_topology();
    return topology;
}

std::optional<int> node_of_interface(const std::string& address) {
    ifaddrs* first = nullptr;
    if (getifaddrs(&first) != 0) return std::nullopt;
    const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> list(first, freeifaddrs);
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
        if (entry->ifa_addr == nullptr || text_of(*entry->ifa_addr) != address) continue;
        int node = -1;
        if (std::ifstream(std::string("/sys/class/net/") + entry->ifa_name + "/device/numa_node") >> node &&
            node >= 0)
            return node;
    }
    return std::nullopt;
}

}  // namespace pressfeed::io
