#include "io/net/interfaces.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <fstream>
#include <memory>

#include "io/error.h"
#include "io/net/socket.h"

namespace pressfeed::io {
namespace {

std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> list_interfaces() {
    ifaddrs* first = nullptr;
    return {getifaddrs(&first) == 0 ? first : nullptr, freeifaddrs};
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

std::string own_address_towards(const std::string& host) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_DGRAM;
    hints.ai_family = host.find(':') == std::string::npos ? AF_INET : AF_INET6;
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(host.c_str(), "9", &hints, &found); error != 0)
        fail("cannot find {}: {}", host, gai_strerror(error));
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> peer(found, freeaddrinfo);
    const Descriptor probe(socket(peer->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0), "cannot make a socket");
    check(connect(probe.get(), peer->ai_addr, peer->ai_addrlen), "cannot reach " + host);
    return host_in(local_address(probe));
}

std::string host_in(const std::string& address) {
    const std::string host = address.substr(0, address.rfind(':'));
    return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

std::optional<std::string> interface_name(const std::string& address) {
    const auto list = list_interfaces();
    for (const ifaddrs* entry = list.get(); entry != nullptr; entry = entry->ifa_next) {
        if (entry->ifa_addr != nullptr && text_of(*entry->ifa_addr) == address) return entry->ifa_name;
    }
    return std::nullopt;
}

double interface_speed(const std::string& address) {
    double megabits = 0;
    if (const auto name = interface_name(address))
        std::ifstream(fmt::format("/sys/class/net/{}/speed", *name)) >> megabits;
    return std::max(megabits, 0.0) * 1e6 / 8;
}

std::vector<std::uint32_t> broadcast_addresses() {
    std::vector<std::uint32_t> addresses;
    const auto bits = [](const sockaddr* address) {
        return reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr;
    };
    const auto list = list_interfaces();
    for (const ifaddrs* entry = list.get(); entry != nullptr; entry = entry->ifa_next) {
        if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET &&
            (entry->ifa_flags & IFF_UP) != 0)
            addresses.push_back(bits(entry->ifa_addr) | ~bits(entry->ifa_netmask));
    }
    return addresses;
}

std::string host_name() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

}  // namespace pressfeed::io
