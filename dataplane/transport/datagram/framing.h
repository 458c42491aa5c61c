#pragma once
#include <array>
#include <cstdint>
#include <string>

#include "io/file/descriptor.h"

namespace pressfeed::dataplane::datagram {

// Ethernet, ARP, IPv4 and UDP, as far as two stations on one subnet need them.

using Mac = std::array<std::uint8_t, 6>;

struct Station {
    Mac mac{};
    std::uint32_t ip = 0;  // In network byte order.
};

/// Throws unless `text` is an IPv4 address.
std::uint32_t parse_ip(const std::string& text);

constexpr std::uint16_t kUdpPort = 7466;
constexpr std::size_t kEthernetBytes = 14;
constexpr std::size_t kIpAndUdpBytes = 28;
/// What the functions below write; an ARP frame happens to be as long as the three headers.
constexpr std::size_t kFramingBytes = kEthernetBytes + kIpAndUdpBytes;

/// The checksums are left at zero, for the port to fill in.
void write_udp_headers(const Station& from, const Station& to, std::size_t payload_bytes, std::uint8_t* out);
/// A question about `to.ip` if `to.mac` is all zeros, and otherwise an answer.
void write_arp(const Station& from, const Station& to, std::uint8_t* out);

struct Incoming {
    enum class Kind {
        not_ours,   // Other traffic on the link.
        malformed,  // Addressed to us, and broken.
        arp_question,
        arp_answer,
        datagram,
    };
    Kind kind = Kind::not_ours;
    Station from{};
    io::ConstBytes payload{};
};
Incoming parse_frame(io::ConstBytes frame, std::uint32_t own_ip);

}  // namespace pressfeed::dataplane::datagram
