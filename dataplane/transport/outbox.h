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
    /// Both are called from rendering threads, and either may be empty.
    struct Hooks {
        std::function<std::shared_ptr<io::Memory>(std::size_t bytes)> allocate{};  // May return null.
        std::function<void()> offered{};
    };

    Outbox(int numa_node, Hooks hooks) : numa_node_(numa_node), hooks_(std::move(hooks)) {}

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
    Hooks hooks_;
    mutable std::mutex mutex_;
    std::vector<Buffer> buffers_;
};

}  // namespace pressfeed::dataplane
