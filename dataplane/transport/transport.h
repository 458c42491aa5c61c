#pragma once
#include <functional>
#include <memory>
#include <string>

#include "dataplane/ring/ring.h"
#include "io/numa/placement.h"

namespace pressfeed::dataplane {

// Every transport works the same way. A producer renders into memory that its Outlet gives it and offers
// the band under a ticket. The consumer, told of that by the scheduler, pulls it into a slot. Nothing
// moves unasked, so a receiver is never flooded, and only the holder of a ticket can get a band.

/// A producer's way out for the bands of one job. Any thread may call it.
class Outlet {
public:
    virtual ~Outlet() = default;
    /// These bracket an attempt; see Ring::enter.
    [[nodiscard]] virtual bool enter(Slot /*slot*/, std::uint64_t /*round*/) { return true; }
    virtual void leave(Slot /*slot*/) {}
    /// Memory for the attempt that will fill `slot`. It is the slot itself where that is possible.
    virtual Bytes begin(Ticket ticket, Slot slot) = 0;
    /// The first `bytes` are ready, and are not written again.
    virtual void offer(Ticket ticket, Slot slot, std::size_t bytes) = 0;
    /// The attempt is over, and its memory may be used again.
    virtual void withdraw(Ticket ticket) = 0;
    /// True if bands never leave this process, and so need no checksum.
    [[nodiscard]] virtual bool stays_in_process() const { return false; }
};

/// A producer's end of a transport. It outlives its outlets, and its connections outlive jobs.
class Sender {
public:
    virtual ~Sender() = default;
    /// What a receiver needs in order to pull from here.
    [[nodiscard]] virtual std::string address() const = 0;
    /// Near the link's network card.
    [[nodiscard]] virtual const io::Placement& placement() const = 0;
    /// How many requests were malformed or had no ticket. Any thread may call this.
    [[nodiscard]] virtual std::uint64_t dropped_packets() const { return 0; }
    /// `depth` is how many attempts may be open at once.
    virtual std::unique_ptr<Outlet> open(const std::string& ring_address, std::size_t band_bytes,
                                         std::size_t depth) = 0;
};

/// Told once how a pull ended: `problem` is empty if every byte is in place. From then on the transport
/// does not touch the destination.
class PullObserver {
public:
    virtual ~PullObserver() = default;
    virtual void pulled(Ticket ticket, const std::string& problem) = 0;
};

struct Pull {
    Ticket ticket = 0;
    BandNumber band = 0;  // Lower ones go first where a transport can choose.
    Bytes destination;
    std::shared_ptr<PullObserver> observer;  // Also keeps the destination alive.
};

struct TransportStats {
    bool zero_copy = false;             // The sender's kernel or driver confirmed that it did not copy.
    std::uint64_t dropped_packets = 0;  // Malformed, or without a ticket.
    std::uint64_t resent_packets = 0;
};

/// A consumer's end of a transport. Pulls that are open when it is destroyed may never be reported.
class Receiver {
public:
    virtual ~Receiver() = default;
    /// Starts a pull from the sender at `address`, and does not wait. One thread calls this.
    virtual void pull(const std::string& address, Pull pull) = 0;
    [[nodiscard]] virtual const io::Placement& placement() const = 0;
    /// Any thread may call this.
    [[nodiscard]] virtual TransportStats stats() const = 0;
};

struct TransportOptions {
    std::string name = "shm";  // shm, uring, socket or dpdk
    std::vector<std::string>
        interfaces{};               // This host's addresses. A TCP receiver uses them only for placement.
    std::uint32_t connections = 1;  // TCP: from a receiver to each interface of a sender.
    // The rest is for DPDK. Empty and zero mean the default.
    std::string eal{};
    std::size_t mtu = 0;
    std::size_t window = 0;
    double loss = 0;  // The share of arriving packets to drop, for tests.

    /// Two ends can talk if this is the same.
    [[nodiscard]] std::string protocol() const { return name == "uring" || name == "socket" ? "tcp" : name; }
};

/// Both throw if the transport cannot start on this host.
std::unique_ptr<Sender> make_sender(const TransportOptions& options);
std::unique_ptr<Receiver> make_receiver(const TransportOptions& options);

}  // namespace pressfeed::dataplane
