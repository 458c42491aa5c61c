#include "dataplane/transport/dpdk/endpoint.h"

#include <sys/prctl.h>

#include <iterator>
#include <sstream>
#include <thread>

#include "io/error.h"
#include "io/random.h"
#include "io/thread/threads.h"

namespace pressfeed::dataplane::dpdk {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kJumboMtu = 9000;
constexpr std::size_t kPlainMtu = 1500;

// memif's zero-copy mode needs all of DPDK's memory in one file, which --no-huge gives it.
constexpr const char* kMemifEal = "--no-huge --no-pci --no-shconf --single-file-segments -m 512";

Address own_address(const TransportOptions& options, Endpoint::Role role) {
    if (!options.eal.empty()) {
        if (options.interfaces.size() != 1)
            io::fail("a DPDK port needs one IPv4 address of its own: give --interface");
        return {options.interfaces[0], options.mtu > 0 ? options.mtu : kPlainMtu, {}};
    }
    const std::size_t mtu = options.mtu > 0 ? options.mtu : kJumboMtu;
    if (role == Endpoint::Role::receiver) return {"169.254.0.1", mtu, {}};
    // The socket is abstract, so any user could find it; the secret keeps them off the link.
    return {"169.254.0.2", mtu,
            fmt::format("socket=pressfeed-memif-{:016x},secret={:016x}", io::random_number(),
                        io::random_number())};
}

std::vector<std::string> words_of(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
}

}  // namespace

Address Address::parse(const std::string& text) {
    Address address;
    std::istringstream(text) >> address.ip >> address.mtu >> address.memif;
    return address;
}

std::string Address::text() const { return fmt::format("{} {} {}", ip, mtu, memif); }

// Whole cache lines, so that chunks are copied to aligned places.
std::uint16_t Address::chunk_bytes(std::size_t own_mtu) const {
    return (std::min(mtu, own_mtu) - datagram::kIpAndUdpBytes - datagram::kHeaderBytes) / io::kCacheLine *
           io::kCacheLine;
}

Endpoint::Endpoint(const TransportOptions& options, Role role)
    : address_(own_address(options, role)),
      ip_(datagram::parse_ip(address_.ip)),
      loss_(options.loss),
      random_(ip_),
      device_(load_module()(words_of(options.eal.empty() ? kMemifEal : options.eal))) {
    if (!options.eal.empty()) {
        own_port_ = &device_->open({}, address_.mtu);
    } else if (role == Role::sender) {
        own_port_ = &open_memif("role=client,zero-copy=yes,rsize=9," + address_.memif);
    }
    placement_ = io::place_near(own_port_ == nullptr ? std::nullopt : own_port_->numa_node);
}

// The sender is memif's client, because only a client can share its memory: the receiver then reads the
// band where it was rendered.
Port& Endpoint::port_to(const Address& sender) {
    if (sender.memif.empty() != (own_port_ != nullptr))
        io::fail("one end of the DPDK link has EAL arguments and the other has none");
    return own_port_ != nullptr ? *own_port_ : open_memif("role=server," + sender.memif);
}

Port& Endpoint::open_memif(const std::string& arguments) {
    Port& port = device_->open(fmt::format("net_memif{},{}", memif_ports_++, arguments), address_.mtu);
    port.receive_capacity = 256;  // 1 << rsize descriptors, two for each frame.
    return port;
}

void Endpoint::start(std::function<Turn()> turn) {
    device_->serve(work_.fd(), [this, turn = std::move(turn)] { poll(turn); });
}

void Endpoint::poll(const std::function<Turn()>& turn) {
    constexpr auto kSlice = 2ms;
    constexpr auto kSpin = 10us;
    constexpr auto kNap = 20us;
    if (!std::exchange(settled_, true)) {
        io::name_thread("poll");
        io::pin_thread(placement_.near());
        prctl(PR_SET_TIMERSLACK, 1000);  // By default a nap would last 50 us longer.
    }
    work_.clear();
    const Clock::time_point start = Clock::now();
    for (Clock::time_point now = start, worked = start; now - start < kSlice; now = Clock::now()) {
        const Turn result = turn();
        if (result == Turn::idle) return;
        if (result == Turn::worked) worked = Clock::now();
        // The other side may need this very processor before it can answer.
        if (now - worked > kSpin) std::this_thread::sleep_for(kNap);
    }
    work_.ring();
}

void Endpoint::send_arp(Port& port, const datagram::Station& to) const {
    OutgoingFrame frame{{}, datagram::kFramingBytes, {}, nullptr};
    datagram::write_arp({port.mac, ip_}, to, frame.head.data());
    port.send({&frame, 1});
}

void Endpoint::write_head(const Port& port, const datagram::Station& to, const datagram::Header& header,
                          OutgoingFrame& frame) const {
    datagram::write_udp_headers({port.mac, ip_}, to, datagram::kHeaderBytes + frame.body.size(),
                                frame.head.data());
    datagram::encode(header, &frame.head[datagram::kFramingBytes]);
    frame.head_bytes = datagram::kFramingBytes + datagram::kHeaderBytes;
}

}  // namespace pressfeed::dataplane::dpdk
