#pragma once
#include <rte_mbuf.h>

#include <list>
#include <memory>

#include "io/memory/memory.h"

namespace pressfeed::dataplane::dpdk {

/// Band buffers that a driver reads in place, as DPDK's external buffers. For the polling thread.
/// Each is owned here for as long as any packet points into it.
class LentBuffers {
public:
    /// From DPDK's own heap, which every card can reach and which memif shares with its peer. Memory from
    /// anywhere else would need mapping for a card, and memif would send the wrong bytes for it.
    static std::shared_ptr<io::Memory> allocate(std::size_t bytes, int numa_node);

    /// A segment that points at `bytes`. Null if there is none to be had, and the bytes must be copied.
    rte_mbuf* lend(rte_mempool* pool, const std::shared_ptr<const io::Memory>& owner, io::ConstBytes bytes);

private:
    struct Buffer {
        std::weak_ptr<const io::Memory> memory;
        const std::uint8_t* start;
        bool usable = false;
        std::shared_ptr<const io::Memory> in_flight{};
        rte_mbuf_ext_shared_info segments{};  // Counts them, and calls back when the last is freed.
    };

    Buffer& find(const std::shared_ptr<const io::Memory>& owner);

    std::list<Buffer> buffers_;
};

}  // namespace pressfeed::dataplane::dpdk
