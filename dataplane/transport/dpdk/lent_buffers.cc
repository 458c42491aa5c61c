#include "dataplane/transport/dpdk/lent_buffers.h"

#include <rte_malloc.h>
#include <rte_memory.h>

namespace pressfeed::dataplane::dpdk {
namespace {

// Cards are lent memory only where I/O addresses are virtual addresses.
rte_iova_t io_address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace

std::shared_ptr<io::Memory> LentBuffers::allocate(std::size_t bytes, int numa_node) {
    const std::size_t unit = bytes >= io::kHugePageBytes / 2 ? io::kHugePageBytes : io::kPageBytes;
    bytes = io::round_up(bytes, unit);
    auto* start = static_cast<std::uint8_t*>(rte_malloc_socket("band", bytes, unit, numa_node));
    if (start == nullptr) return nullptr;
    return {new io::Memory(io::Memory::borrowed({start, bytes})), [](io::Memory* memory) {
                rte_free(memory->data());
                delete memory;
            }};
}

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
        if (buffer.start == owner->data() && !buffer.memory.expired()) return buffer;
    }
    buffers_.remove_if([](const Buffer& buffer) { return buffer.memory.expired(); });
    Buffer& added = buffers_.emplace_back(
        Buffer{owner, owner->data(), rte_mem_virt2memseg_list(owner->data()) != nullptr});
    added.segments.fcb_opaque = &added;
    added.segments.free_cb = [](void* /*address*/, void* buffer) {
        static_cast<Buffer*>(buffer)->in_flight.reset();
    };
    return added;
}

}  // namespace pressfeed::dataplane::dpdk
