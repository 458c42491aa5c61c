#pragma once
#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "dataplane/ring/ring.h"

namespace pressfeed::dataplane::datagram {

// A band is cut into chunks that fit a packet. The receiver asks for runs of chunks and the sender sends
// them. A request is both permission to send and a plea to send again, so the sender has no timer or window.

constexpr std::size_t kHeaderBytes = 24;

/// The start of every datagram. A chunk's bytes follow its header; a request has nothing more.
struct Header {
    enum class Kind : std::uint8_t { request = 1, chunk = 2, uncopied_chunk = 3 };

    Kind kind = Kind::request;
    Ticket ticket = 0;
    std::uint32_t serial = 0;       // Of the request. It rises with each one to a sender.
    std::uint32_t chunk = 0;        // The first that is wanted, or the one that this is.
    std::uint16_t count = 0;        // How many are wanted.
    std::uint16_t chunk_bytes = 0;  // Of every chunk but the band's last.
};

/// Writes kHeaderBytes, in network byte order.
void encode(const Header& header, std::uint8_t* out);
/// Empty if the datagram is not one of ours.
std::optional<Header> decode(ConstBytes datagram);

/// The last few tickets that were in use. A probe or its answer may come after the band is whole, which is
/// nobody's fault and is not counted as a dropped packet.
class RecentTickets {
public:
    void add(Ticket ticket) {
        if (!has(ticket)) tickets_[count_++ % tickets_.size()] = ticket;
    }
    [[nodiscard]] bool has(Ticket ticket) const {
        return ticket != 0 && std::ranges::find(tickets_, ticket) != tickets_.end();
    }

private:
    std::array<Ticket, 64> tickets_{};
    std::size_t count_ = 0;
};

/// The part of a band that a chunk is. Empty if there is no such chunk.
template <typename Span>
Span chunk_of(Span band, std::uint64_t chunk, std::size_t chunk_bytes) {
    const std::uint64_t start = chunk * chunk_bytes;
    return start >= band.size() ? Span() : band.subspan(start, std::min(chunk_bytes, band.size() - start));
}

}  // namespace pressfeed::dataplane::datagram
