#include "control/node/identity.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "io/checksum.h"
#include "io/random.h"

namespace pressfeed::control {
namespace {

/// A ring is reached through /proc, by one user. Network namespaces count too, since they stand for hosts.
std::uint64_t machine() {
    std::string facts;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> facts;
    for (const char* kind : {"/proc/self/ns/pid", "/proc/self/ns/net", "/proc/self/ns/user"})
        facts += std::filesystem::read_symlink(kind);
    facts += std::to_string(geteuid());
    return io::checksum({reinterpret_cast<const std::uint8_t*>(facts.data()), facts.size()});
}

}  // namespace

void Dismissal::take(const wire::Dismiss& order) {
    // Its own earlier self may still count as alive for a moment.
    constexpr int kMostRefusals = 20;
    if (dismissed_ || (!order.reason().empty() && ++refusals_ < kMostRefusals)) return;
    reason_ = order.reason();
    dismissed_ = true;
    bell_.ring();
}

wire::Message introduce(const NodeOptions& options) {
    wire::Message message;
    wire::Register& facts = *message.mutable_register_node();
    if (options.transport.name != "shm") facts.set_protocol(options.transport.protocol());
    if (options.shares_memory) facts.set_machine(machine());
    facts.set_interfaces(std::max<std::size_t>(options.transport.interfaces.size(), 1));
    facts.set_incarnation(io::random_number());
    *facts.mutable_about() = options.about;
    facts.set_rack(options.rack);
    facts.set_host(options.host);
    facts.set_bandwidth(options.bandwidth);
    return message;
}

}  // namespace pressfeed::control
