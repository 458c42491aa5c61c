#pragma once
#include <mutex>
#include <vector>

#include "dataplane/transport/transport.h"
#include "io/net/stream.h"

namespace pressfeed::dataplane {

/// The bands that a network sender has on offer, and their buffers. Any thread may call it.
///
/// A buffer is rendered into again only when nobody else shares it, so a transport keeps what find()
/// gave it for as long as a kernel or a network card may read from it.
class Outbox {
public:
    /// `offered` is called, from a rendering thread, after each offer.
    Outbox(int numa_node, std::function<void()> offered)
        : numa_node_(numa_node), offered_(std::move(offered)) {}

    /// The outbox outlives the outlet.
    std::unique_ptr<Outlet> open(std::size_t band_bytes, std::size_t depth);
    /// Empty if the ticket is not on offer.
    [[nodiscard]] io::Piece find(Ticket ticket) const;
    [[nodiscard]] bool has_offers() const;

private:
    class JobOutlet;
    struct Buffer {
        const JobOutlet* outlet;
        std::shared_ptr<io::Memory> memory;
        Ticket ticket = 0;  // 0 while free.
        std::size_t offered = 0;
    };

    int numa_node_;
    std::function<void()> offered_;
    mutable std::mutex mutex_;
    std::vector<Buffer> buffers_;
};

}  // namespace pressfeed::dataplane
