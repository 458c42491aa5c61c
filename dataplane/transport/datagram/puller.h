#pragma once
#include <deque>
#include <list>
#include <vector>

#include "dataplane/transport/datagram/messages.h"
#include "dataplane/transport/transport.h"

namespace pressfeed::dataplane::datagram {

/// The receiving side of the protocol, as a state machine with no network and no clock.
///
/// One window of requested bytes is shared by all senders, lowest band first, so that together they never
/// send more than the receive queue holds. A sender answers in order, so a chunk for a later request shows
/// that whatever earlier ones still lack is lost; only those chunks are asked for again. Silence is met
/// with a probe of one chunk, whose answer shows the same. Reordering costs a few duplicates, nothing more.
class Puller {
public:
    using PeerId = std::size_t;
    struct Request {
        PeerId peer;
        Header header;
        bool to_silent_peer;
    };

    static constexpr std::chrono::microseconds kFirstProbe{300};
    /// After this much silence a sender's requests stop counting against the window.
    static constexpr std::chrono::milliseconds kSilent{30};
    /// After this much, its pulls are reported as lost.
    static constexpr std::chrono::seconds kGiveUp{3};

    explicit Puller(std::size_t window_bytes) : window_bytes_(window_bytes) {}

    void narrow_window(std::size_t bytes) { window_bytes_ = std::min(window_bytes_, bytes); }
    PeerId add_peer(std::uint16_t chunk_bytes);
    void add(PeerId peer, Pull pull);
    /// Takes a datagram from the network. One that is malformed or unasked for is counted and dropped.
    void receive(Clock::time_point now, ConstBytes datagram);
    /// Appends the requests to send now.
    void poll(Clock::time_point now, std::vector<Request>& out);

    [[nodiscard]] bool idle() const { return transfers_.empty(); }
    [[nodiscard]] const TransportStats& stats() const { return stats_; }

private:
    struct Run {
        std::uint32_t first;
        std::uint32_t count;
    };
    struct Transfer {
        Pull pull;
        PeerId peer;
        std::vector<bool> placed;  // For each chunk.
        std::size_t missing;
        std::uint32_t next = 0;  // The first chunk that has never been asked for.
        std::vector<Run> lost;
    };
    struct Open {
        std::uint32_t serial;
        Ticket ticket;
        Run run;
    };
    struct Peer {
        std::uint16_t chunk_bytes = 0;
        std::uint32_t next_serial = 0;
        std::deque<Open> open;  // Oldest first.
        std::size_t open_bytes = 0;
        Clock::time_point heard;  // Or when we began to wait, if that is later.
        Clock::time_point probed;
    };

    std::list<Transfer>::iterator find(Ticket ticket);
    void close_answered(Peer& peer, const Header& answer);
    void watch(Clock::time_point now, PeerId id, std::vector<Request>& out);
    [[nodiscard]] Run next_run(const Transfer& transfer) const;
    void ask(Clock::time_point now, const Transfer& transfer, Run run, std::vector<Request>& out);
    void finish(std::list<Transfer>::iterator transfer, const std::string& problem);

    std::size_t window_bytes_;
    std::vector<Peer> peers_;
    std::list<Transfer> transfers_;  // Lowest band first.
    std::list<Transfer> spare_;      // Finished ones, kept for their memory.
    RecentTickets retired_;
    TransportStats stats_;
};

}  // namespace pressfeed::dataplane::datagram
