#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pressfeed::io {

/// The numeric address by which this host would be known to `host`. Nothing is sent.
std::string own_address_towards(const std::string& host);
/// Of "HOST:PORT" or "[HOST]:PORT".
std::string host_in(const std::string& address);
/// Of the interface that has this address, if there is one.
std::optional<std::string> interface_name(const std::string& address);
/// In bytes a second, as its card says, or 0.
double interface_speed(const std::string& address);
/// Of every IPv4 network that this host is on.
std::vector<std::uint32_t> broadcast_addresses();
std::string host_name();

}  // namespace pressfeed::io
