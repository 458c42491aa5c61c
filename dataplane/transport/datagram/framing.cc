#include "dataplane/transport/datagram/framing.h"

#include <arpa/inet.h>
#include <netinet/if_ether.h>
#include <netinet/ip.h>
#include <netinet/udp.h>

#include <cstring>

#include "io/error.h"

namespace pressfeed::dataplane::datagram {
namespace {

static_assert(sizeof(ether_header) == kEthernetBytes && sizeof(iphdr) + sizeof(udphdr) == kIpAndUdpBytes &&
              sizeof(ether_arp) == kIpAndUdpBytes);

// Headers are copied in and out, because in a frame they are not aligned.
template <typename T>
T read(io::ConstBytes frame, std::size_t offset) {
    T value{};
    std::memcpy(&value, &frame[offset], sizeof value);
    return value;
}

template <typename T>
std::uint8_t* write(const T& value, std::uint8_t* out) {
    std::memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

std::uint8_t* write_ethernet(const Mac& from, const Mac& to, std::uint16_t type, std::uint8_t* out) {
    return write(htons(type), write(from, write(to, out)));
}

arphdr arp_header(std::uint16_t operation) {
    return {htons(ARPHRD_ETHER), htons(ETHERTYPE_IP), ETH_ALEN, 4, htons(operation)};
}

Incoming parse_arp(io::ConstBytes frame, std::uint32_t own_ip) {
    const auto arp = read<ether_arp>(frame, kEthernetBytes);
    if (read<std::uint32_t>(arp.arp_tpa, 0) != own_ip || arp.arp_pro != htons(ETHERTYPE_IP)) return {};
    return {arp.arp_op == htons(ARPOP_REQUEST) ? Incoming::Kind::arp_question : Incoming::Kind::arp_answer,
            {read<Mac>(arp.arp_sha, 0), read<std::uint32_t>(arp.arp_spa, 0)}};
}

}  // namespace

std::uint32_t parse_ip(const std::string& text) {
    in_addr address{};
    if (inet_pton(AF_INET, text.c_str(), &address) != 1)
        io::fail("DPDK needs an IPv4 address, not '{}'", text);
    return address.s_addr;
}

void write_udp_headers(const Station& from, const Station& to, std::size_t payload_bytes, std::uint8_t* out) {
    iphdr ip{};
    ip.version = 4;
    ip.ihl = sizeof ip / 4;
    ip.tot_len = htons(kIpAndUdpBytes + payload_bytes);
    ip.frag_off = htons(IP_DF);
    ip.ttl = IPDEFTTL;
    ip.protocol = IPPROTO_UDP;
    ip.saddr = from.ip;
    ip.daddr = to.ip;
    udphdr udp{};
    udp.source = udp.dest = htons(kUdpPort);
    udp.len = htons(sizeof udp + payload_bytes);
    write(udp, write(ip, write_ethernet(from.mac, to.mac, ETHERTYPE_IP, out)));
}

void write_arp(const Station& from, const Station& to, std::uint8_t* out) {
    const bool question = to.mac == Mac{};
    out = write_ethernet(from.mac, question ? Mac{255, 255, 255, 255, 255, 255} : to.mac, ETHERTYPE_ARP, out);
    out = write(arp_header(question ? ARPOP_REQUEST : ARPOP_REPLY), out);
    write(to.ip, write(to.mac, write(from.ip, write(from.mac, out))));
}

Incoming parse_frame(io::ConstBytes frame, std::uint32_t own_ip) {
    if (frame.size() < kFramingBytes) return {};
    const auto ethernet = read<ether_header>(frame, 0);
    if (ethernet.ether_type == htons(ETHERTYPE_ARP)) return parse_arp(frame, own_ip);

    const auto ip = read<iphdr>(frame, kEthernetBytes);
    const auto udp = read<udphdr>(frame, kEthernetBytes + sizeof ip);
    if (ethernet.ether_type != htons(ETHERTYPE_IP) || ip.daddr != own_ip || ip.protocol != IPPROTO_UDP ||
        udp.dest != htons(kUdpPort)) {
        return {};
    }
    // A frame may be longer than its packet, since Ethernet pads short ones.
    const std::size_t length = ntohs(ip.tot_len);
    const bool whole = (ntohs(ip.frag_off) & (IP_MF | IP_OFFMASK)) == 0 && length >= kIpAndUdpBytes &&
                       kEthernetBytes + length <= frame.size() && ntohs(udp.len) == length - sizeof ip;
    if (ip.version != 4 || ip.ihl != sizeof ip / 4 || !whole) return {Incoming::Kind::malformed};
    return {Incoming::Kind::datagram,
            {read<Mac>(ethernet.ether_shost, 0), ip.saddr},
            frame.subspan(kFramingBytes, length - kIpAndUdpBytes)};
}

}  // namespace pressfeed::dataplane::datagram
