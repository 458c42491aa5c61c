#include "control/protocol/discovery.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <set>

#include "io/error.h"
#include "io/net/interfaces.h"

namespace pressfeed::control {
namespace {

constexpr std::uint16_t kPort = 7465;

io::Descriptor datagram_socket(int option) {
    io::Descriptor made(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                        "cannot make a socket");
    const int on = 1;
    setsockopt(made.get(), SOL_SOCKET, option, &on, sizeof on);
    return made;
}

void send_to(const io::Descriptor& socket, const std::string& text, const sockaddr_in& to) {
    sendto(socket.get(), text.data(), text.size(), 0, reinterpret_cast<const sockaddr*>(&to), sizeof to);
}

std::string receive_from(const io::Descriptor& socket, sockaddr_in& from) {
    std::array<char, 512> text{};
    socklen_t size = sizeof from;
    const ssize_t got =
        recvfrom(socket.get(), text.data(), text.size(), 0, reinterpret_cast<sockaddr*>(&from), &size);
    return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0))};
}

}  // namespace

Beacon::Beacon(const Network& network, const std::string& endpoint) : socket_(datagram_socket(SO_REUSEADDR)) {
    const sockaddr_in any{AF_INET, htons(kPort), {}};
    io::check(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&any), sizeof any),
              fmt::format("cannot listen on UDP port {}", kPort));
    thread_ = std::jthread([this, endpoint, tag = network.secret_for("discovery")] {
        while (io::wait_readable({stop_.fd(), socket_.get()}) != stop_.fd()) {
            sockaddr_in from{};
            if (receive_from(socket_, from) == tag) send_to(socket_, tag + endpoint, from);
        }
    });
}

std::string discover_schedulers(const Network& network) {
    constexpr int kTries = 25;
    constexpr std::size_t kMostSchedulers = 16;
    const std::string tag = network.secret_for("discovery");
    const io::Descriptor socket = datagram_socket(SO_BROADCAST);
    std::set<std::string> endpoints;
    for (int tries = 0; tries < kTries && endpoints.empty(); ++tries) {
        for (const std::uint32_t address : io::broadcast_addresses())
            send_to(socket, tag, {AF_INET, htons(kPort), {address}});
        for (std::size_t answers = 0; answers < kMostSchedulers &&
                                      io::wait_readable({socket.get()}, std::chrono::milliseconds(200)) >= 0;
             ++answers) {
            sockaddr_in from{};
            const std::string answer = receive_from(socket, from);
            if (!answer.starts_with(tag + "tcp://")) continue;
            const std::string endpoint = answer.substr(tag.size());
            endpoints.insert(is_wildcard(host_of(endpoint))
                                 ? fmt::format("tcp://{}{}", inet_ntoa(from.sin_addr),
                                               endpoint.substr(endpoint.rfind(':')))
                                 : endpoint);
        }
    }
    if (endpoints.empty())
        io::fail("no scheduler with this cluster key answers on the local network; one needs --announce");
    return fmt::to_string(fmt::join(endpoints, ","));
}

}  // namespace pressfeed::control
