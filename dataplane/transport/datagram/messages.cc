#include "dataplane/transport/datagram/messages.h"

#include <endian.h>

#include <cstring>

namespace pressfeed::dataplane::datagram {
namespace {

constexpr std::uint16_t kMagic = 0x5046;  // "PF"
constexpr std::uint8_t kVersion = 1;

struct Wire {
    std::uint16_t magic;
    std::uint8_t version;
    Header::Kind kind;
    std::uint32_t serial;
    std::uint64_t ticket;
    std::uint32_t chunk;
    std::uint16_t count;
    std::uint16_t chunk_bytes;
};
static_assert(sizeof(Wire) == kHeaderBytes);

}  // namespace

void encode(const Header& header, std::uint8_t* out) {
    const Wire wire{htobe16(kMagic),
                    kVersion,
                    header.kind,
                    htobe32(header.serial),
                    htobe64(header.ticket),
                    htobe32(header.chunk),
                    htobe16(header.count),
                    htobe16(header.chunk_bytes)};
    std::memcpy(out, &wire, sizeof wire);
}

std::optional<Header> decode(ConstBytes datagram) {
    Wire wire{};
    if (datagram.size() < sizeof wire) return std::nullopt;
    std::memcpy(&wire, datagram.data(), sizeof wire);
    const bool known = wire.kind >= Header::Kind::request && wire.kind <= Header::Kind::uncopied_chunk;
    if (be16toh(wire.magic) != kMagic || wire.version != kVersion || !known) return std::nullopt;
    return Header{wire.kind,           be64toh(wire.ticket), be32toh(wire.serial),
                  be32toh(wire.chunk), be16toh(wire.count),  be16toh(wire.chunk_bytes)};
}

}  // namespace pressfeed::dataplane::datagram
