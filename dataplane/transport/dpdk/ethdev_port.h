#pragma once
#include "dataplane/transport/dpdk/device.h"

namespace pressfeed::dataplane::dpdk {

/// Configures and starts one of DPDK's ports, or throws.
std::unique_ptr<Port> make_ethdev_port(std::uint16_t id, std::size_t mtu);

}  // namespace pressfeed::dataplane::dpdk
