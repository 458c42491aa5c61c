#include "dataplane/transport/outbox.h"

#include <algorithm>

namespace pressfeed::dataplane {

class Outbox::JobOutlet final : public Outlet {
public:
    JobOutlet(Outbox& outbox, std::size_t band_bytes, std::size_t depth)
        : outbox_(outbox), band_bytes_(band_bytes) {
        for (std::size_t i = 0; i < depth; ++i) add_buffer(0);
    }
    JobOutlet(const JobOutlet&) = delete;
    JobOutlet& operator=(const JobOutlet&) = delete;
    ~JobOutlet() override {
        const std::lock_guard lock(outbox_.mutex_);
        std::erase_if(outbox_.buffers_, [this](const Buffer& buffer) { return buffer.outlet == this; });
    }

    // The first free buffer is the one most likely to be in the cache.
    Bytes begin(Ticket ticket, Slot /*slot*/) override {
        std::unique_lock lock(outbox_.mutex_);
        for (Buffer& buffer : outbox_.buffers_) {
            if (buffer.outlet != this || buffer.ticket != 0 || buffer.memory.use_count() > 1) continue;
            buffer.ticket = ticket;
            // Copying the pointer, unlike reading its count, orders us after the last sender's reads.
            return std::shared_ptr(buffer.memory)->bytes();
        }
        lock.unlock();
        return add_buffer(ticket);  // A finished send has not been confirmed yet.
    }

    void offer(Ticket ticket, Slot /*slot*/, std::size_t bytes) override {
        change(ticket, ticket, bytes);
        if (outbox_.hooks_.offered) outbox_.hooks_.offered();
    }
    void withdraw(Ticket ticket) override { change(ticket, 0, 0); }

private:
    Bytes add_buffer(Ticket ticket) {
        auto memory = outbox_.hooks_.allocate ? outbox_.hooks_.allocate(band_bytes_) : nullptr;
        if (!memory) memory = std::make_shared<io::Memory>(band_bytes_);
        memory->prefer_node(outbox_.numa_node_);
        memory->touch(band_bytes_);
        const std::lock_guard lock(outbox_.mutex_);
        outbox_.buffers_.push_back({this, memory, ticket});
        return memory->bytes();
    }

    void change(Ticket ticket, Ticket new_ticket, std::size_t offered) {
        const std::lock_guard lock(outbox_.mutex_);
        const auto buffer = std::ranges::find(outbox_.buffers_, ticket, &Buffer::ticket);
        if (buffer == outbox_.buffers_.end()) return;
        buffer->ticket = new_ticket;
        buffer->offered = offered;
    }

    Outbox& outbox_;
    std::size_t band_bytes_;
};

std::unique_ptr<Outlet> Outbox::open(std::size_t band_bytes, std::size_t depth) {
    return std::make_unique<JobOutlet>(*this, band_bytes, depth);
}

bool Outbox::has_offers() const {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(buffers_, [](const Buffer& buffer) { return buffer.offered > 0; });
}

io::Piece Outbox::find(Ticket ticket) const {
    const std::lock_guard lock(mutex_);
    const auto buffer = std::ranges::find(buffers_, ticket, &Buffer::ticket);
    if (buffer == buffers_.end() || buffer->offered == 0) return {};
    return {buffer->memory->bytes().first(buffer->offered), buffer->memory};
}

}  // namespace pressfeed::dataplane
