#include "dataplane/transport/dpdk/lent_buffers.h"

#include <rte_memory.h>
#include <unistd.h>

namespace pressfeed::dataplane::dpdk {
namespace {

// Cards are lent memory only where I/O addresses are virtual addresses.
rte_iova_t io_address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace

rte_mbuf* LentBuffers::lend(rte_mempool* pool, const std::shared_ptr<const io::Memory>& owner,
                            io::ConstBytes bytes) {
    Buffer& buffer = find(owner);
    rte_mbuf* segment = buffer.usable ? rte_pktmbuf_alloc(pool) : nullptr;
    if (segment == nullptr) return nullptr;
    if (rte_mbuf_ext_refcnt_update(&buffer.segments, 1) == 1) buffer.in_flight = owner;
    // An external buffer's length has 16 bits, so each segment gets its own chunk and not the whole band.
    rte_pktmbuf_attach_extbuf(segment, const_cast<std::uint8_t*>(bytes.data()), io_address(bytes.data()),
                              bytes.size(), &buffer.segments);
    segment->data_len = segment->pkt_len = bytes.size();
    return segment;
}

LentBuffers::Buffer& LentBuffers::find(const std::shared_ptr<const io::Memory>& owner) {
    for (Buffer& buffer : buffers_) {
        if (buffer.bytes.data() == owner->data() && !buffer.memory.expired()) return buffer;
    }
    forget_freed();  // The new buffer may be at an old one's address.
    Buffer& added = buffers_.emplace_back(Buffer{owner, owner->bytes(), map(owner->bytes())});
    added.segments.fcb_opaque = &added;
    added.segments.free_cb = [](void* /*address*/, void* buffer) {
        static_cast<Buffer*>(buffer)->in_flight.reset();
    };
    return added;
}

// rte_extmem_register only tells DPDK of the memory; the card needs rte_dev_dma_map as well.
bool LentBuffers::map(io::Bytes bytes) const {
    if (card_ == nullptr) return true;
    if (rte_extmem_register(bytes.data(), bytes.size(), nullptr, 0, sysconf(_SC_PAGESIZE)) != 0) return false;
    if (rte_dev_dma_map(card_, bytes.data(), io_address(bytes.data()), bytes.size()) == 0) return true;
    rte_extmem_unregister(bytes.data(), bytes.size());
    return false;
}

void LentBuffers::forget_freed() {
    buffers_.remove_if([this](const Buffer& buffer) {
        if (!buffer.memory.expired()) return false;
        if (card_ != nullptr && buffer.usable) {
            rte_dev_dma_unmap(card_, buffer.bytes.data(), io_address(buffer.bytes.data()),
                              buffer.bytes.size());
            rte_extmem_unregister(buffer.bytes.data(), buffer.bytes.size());
        }
        return true;
    });
}

}  // namespace pressfeed::dataplane::dpdk
