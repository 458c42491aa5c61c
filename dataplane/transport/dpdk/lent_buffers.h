#pragma once
#include <rte_dev.h>
#include <rte_mbuf.h>

#include <list>
#include <memory>

#include "io/memory/memory.h"

namespace pressfeed::dataplane::dpdk {

/// Band buffers that a driver reads in place, as DPDK's external buffers. For the polling thread.
/// Each is owned here for as long as any packet points into it.
class LentBuffers {
public:
    /// `card` is the device that must be able to reach the memory, or null for a driver that copies.
    explicit LentBuffers(rte_device* card) : card_(card) {}

    /// A segment that points at `bytes`. Null if there is none to be had, and the bytes must be copied.
    rte_mbuf* lend(rte_mempool* pool, const std::shared_ptr<const io::Memory>& owner, io::ConstBytes bytes);
    /// Unmaps buffers whose jobs have ended.
    void forget_freed();

private:
    struct Buffer {
        std::weak_ptr<const io::Memory> memory;
        io::Bytes bytes;
        bool usable = false;
        std::shared_ptr<const io::Memory> in_flight{};
        rte_mbuf_ext_shared_info segments{};  // Counts them, and calls back when the last is freed.
    };

    Buffer& find(const std::shared_ptr<const io::Memory>& owner);
    [[nodiscard]] bool map(io::Bytes bytes) const;

    rte_device* card_;
    std::list<Buffer> buffers_;
};

}  // namespace pressfeed::dataplane::dpdk
