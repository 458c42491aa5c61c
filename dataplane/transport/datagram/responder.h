#pragma once
#include <deque>

#include "dataplane/transport/datagram/framing.h"
#include "dataplane/transport/datagram/messages.h"
#include "dataplane/transport/outbox.h"

namespace pressfeed::dataplane::datagram {

/// The sending side of the protocol: turns requests into chunks, in order. It has no network or clock.
class Responder {
public:
    struct Chunk {
        Station to;
        Header header;
        ConstBytes bytes;
        const std::shared_ptr<const io::Memory>* owner;
    };

    Responder(const Outbox& outbox, std::size_t max_chunk_bytes)
        : outbox_(outbox), max_chunk_bytes_(max_chunk_bytes) {}

    /// Takes a datagram from the network. False if it is dropped as malformed or unticketed.
    bool receive(const Station& from, ConstBytes datagram);
    /// Writes the next chunks to send, and returns how many. They stay the next ones until sent().
    std::size_t peek(std::span<Chunk> out) const;
    void sent(std::size_t chunks);
    void forget() { backlog_.clear(); }

private:
    struct Owed {
        Station to;
        Header request;  // What is left of it.
        io::Piece band;
    };

    const Outbox& outbox_;
    std::size_t max_chunk_bytes_;
    std::deque<Owed> backlog_;
    RecentTickets served_;
};

}  // namespace pressfeed::dataplane::datagram
