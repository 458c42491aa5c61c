#include "io/net/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "io/error.h"

namespace pressfeed::io {
namespace {

using Resolved = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Resolved resolve(std::string host, const std::string& port) {
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    addrinfo hints{};
    hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (getaddrinfo(host.c_str(), port.c_str(), &hints, &found) != 0) {
        fail("'{}' is not an IPv4 or IPv6 address", host);
    }
    return {found, freeaddrinfo};
}

Resolved resolve(const std::string& address) {
    const std::size_t colon = address.rfind(':');
    return resolve(address.substr(0, colon), address.substr(colon + 1));
}

// Accepted sockets inherit these settings from their listener.
Descriptor make_socket(const addrinfo& address) {
    Descriptor made(socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket");
    const int on = 1;
    setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    // A link that goes dead without a reset must break the connection within seconds, busy or idle.
    const int idle_seconds = 2;
    const int patience_ms = 5000;
    setsockopt(made.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(made.get(), IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof idle_seconds);
    setsockopt(made.get(), IPPROTO_TCP, TCP_KEEPINTVL, &idle_seconds, sizeof idle_seconds);
    setsockopt(made.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &patience_ms, sizeof patience_ms);
    // Reno is the one algorithm that every kernel lets every user choose; docs/performance.md compares it.
    const std::string_view reno = "reno";
    setsockopt(made.get(), IPPROTO_TCP, TCP_CONGESTION, reno.data(), reno.size());
    return made;
}

}  // namespace

Descriptor listen_tcp(const std::string& host) {
    const Resolved address = resolve(host, "0");
    Descriptor listener = make_socket(*address);
    check(bind(listener.get(), address->ai_addr, address->ai_addrlen), "cannot listen on " + host);
    check(listen(listener.get(), SOMAXCONN), "cannot listen on " + host);
    return listener;
}

std::string local_address(const Descriptor& socket) {
    sockaddr_storage storage{};
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    check(getsockname(socket.get(), address, &size), "getsockname");
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
    return storage.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                         : fmt::format("{}:{}", host.data(), port.data());
}

Descriptor accept_tcp(const Descriptor& listener) {
    const int accepted = accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC);
    return accepted < 0 ? Descriptor() : Descriptor(accepted, "accept");
}

Descriptor tcp_socket_for(const std::string& address) { return make_socket(*resolve(address)); }

void connect_tcp(const Descriptor& socket, const std::string& address) {
    const Resolved peer = resolve(address);
    check(connect(socket.get(), peer->ai_addr, peer->ai_addrlen), "cannot connect to " + address);
}

void wake_for(const Descriptor& socket, int bytes) {
    setsockopt(socket.get(), SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
}

void hang_up(const Descriptor& socket) { shutdown(socket.get(), SHUT_RDWR); }

}  // namespace pressfeed::io
