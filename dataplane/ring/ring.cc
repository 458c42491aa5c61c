#include "dataplane/ring/ring.h"

#include <bit>
#include <cstring>
#include <mutex>

#include "io/error.h"

namespace pressfeed::dataplane {
namespace {

constexpr std::uint64_t kFormat = 0x0001'474e'4952'4650;  // "PFRING" and version 1.

std::mutex local_rings_mutex;
std::vector<std::weak_ptr<Ring>> local_rings;

}  // namespace

struct Ring::Offsets {
    Offsets(std::size_t page_count, std::size_t max_depth, std::size_t slot_count, std::size_t slot_bytes)
        : entry_count(std::bit_ceil(max_depth)),
          entries(io::round_up(pages + page_count * sizeof(PageFormat), io::kCacheLine)),
          seals(entries + entry_count * sizeof(Entry)),
          slots(io::round_up(seals + 2 * slot_count * sizeof(Ticket), io::kPageBytes)),
          slot_stride(io::round_up(slot_bytes, io::kCacheLine)),
          end(slots + slot_count * slot_stride) {}
    explicit Offsets(const Shared& shared)
        : Offsets(shared.page_count, shared.max_depth, shared.slots, shared.slot_bytes) {}

    static constexpr std::size_t pages = sizeof(Shared);
    std::size_t entry_count;
    std::size_t entries;
    std::size_t seals;
    std::size_t slots;
    std::size_t slot_stride;
    std::size_t end;
};

std::shared_ptr<Ring> Ring::create(const Layout& layout, RingSize size, WaitMode wait, int numa_node) {
    const Offsets offsets(layout.pages().size(), size.max_depth, size.slots, layout.largest_band());
    io::Memory memory = io::Memory::shared(offsets.end);
    memory.prefer_node(numa_node);
    auto* shared = new (memory.data()) Shared{};
    shared->format = kFormat;
    shared->band_bytes = layout.band_bytes();
    shared->slot_bytes = layout.largest_band();
    shared->depth = size.depth;
    shared->max_depth = size.max_depth;
    shared->slots = size.slots;
    shared->page_count = layout.pages().size();
    shared->ink_count = layout.inks().size();
    shared->wait = wait;
    std::ranges::copy(layout.inks(), shared->inks.begin());
    std::ranges::copy(layout.pages(), reinterpret_cast<PageFormat*>(memory.data() + Offsets::pages));

    auto ring = std::make_shared<Ring>(std::move(memory));
    const std::lock_guard lock(local_rings_mutex);
    std::erase_if(local_rings, [](const auto& known) { return known.expired(); });
    local_rings.push_back(ring);
    return ring;
}

std::shared_ptr<Ring> Ring::attach(const std::string& address) {
    const std::lock_guard lock(local_rings_mutex);
    for (const auto& known : local_rings) {
        if (auto ring = known.lock(); ring && ring->address() == address) return ring;
    }
    return std::make_shared<Ring>(io::Memory::attach(address));
}

Ring::Shared* Ring::checked(const io::Memory& memory) {
    auto* shared = memory.as<Shared>();
    const std::size_t bytes = memory.bytes().size();
    if (bytes < sizeof(Shared) || shared->format != kFormat || shared->ink_count > kMaxInks ||
        Offsets(*shared).end > bytes) {
        io::fail("the ring is not one that this version of pressfeed can read");
    }
    return shared;
}

Ring::Ring(io::Memory memory)
    : memory_(std::move(memory)),
      shared_(checked(memory_)),
      layout_({shared_->inks.begin(), shared_->inks.begin() + shared_->ink_count},
              {reinterpret_cast<PageFormat*>(shared_ + 1),
               reinterpret_cast<PageFormat*>(shared_ + 1) + shared_->page_count},
              shared_->band_bytes),
      wait_(shared_->wait),
      limits_{0, shared_->max_depth, shared_->slots} {
    const Offsets offsets(*shared_);
    entries_ = reinterpret_cast<Entry*>(memory_.data() + offsets.entries);
    entry_mask_ = offsets.entry_count - 1;
    seals_ = reinterpret_cast<std::atomic<Ticket>*>(memory_.data() + offsets.seals);
    writers_ = seals_ + limits_.slots;
    slots_offset_ = offsets.slots;
    slot_stride_ = offsets.slot_stride;
}

RingSize Ring::size() const {
    return {std::min(shared_->depth.load(), limits_.max_depth), limits_.max_depth, limits_.slots};
}

Bytes Ring::slot(Slot index) const {
    if (index >= limits_.slots) io::fail("the ring has no slot {}", index);
    return memory_.bytes().subspan(slots_offset_ + index * slot_stride_, layout_.largest_band());
}

void Ring::touch(std::uint32_t slots) const { memory_.touch(slots_offset_ + slots * slot_stride_); }

void Ring::grow(std::uint32_t depth) {
    touch(depth);
    shared_->depth = depth;
}

Bytes Ring::open_slot(Slot index) const {
    const Bytes bytes = slot(index);
    // Both loads are for their ordering: after the reader's release, and after the last writer's seal.
    std::ignore = released();
    std::ignore = sealed_by(index);
    return bytes;
}

// Each side writes and then reads what the other writes, so at least one of them sees the other.
bool Ring::enter(Slot index, std::uint64_t round) {
    std::ignore = slot(index);
    ++writers_[index];
    if (shared_->round == round) return true;
    leave(index);
    return false;
}

std::vector<Slot> Ring::begin_round(std::uint64_t round) {
    shared_->round = round;
    std::vector<Slot> busy;
    for (Slot index = 0; index < limits_.slots; ++index) {
        if (writers_[index] > 0) busy.push_back(index);
    }
    return busy;
}

void Ring::seal(Slot index, Ticket ticket) { seals_[index].store(ticket, std::memory_order_release); }

Ticket Ring::sealed_by(Slot index) const { return seals_[index].load(std::memory_order_acquire); }

std::uint32_t Ring::fill() const {
    const BandNumber first = released();
    std::uint32_t count = 0;
    while (count < limits_.max_depth && has(first + count)) ++count;
    return count;
}

void Ring::fail_for_underrun(std::uint32_t page, std::uint32_t row) {
    end(State::underran,
        fmt::format("underrun on page {} at row {}: it was due and had not arrived", page + 1, row));
}

void Ring::end(State state, const std::string& reason) {
    // A process that dies between these steps leaves `failing`, so the next caller finishes for it.
    State seen = State::running;
    if (shared_->state.compare_exchange_strong(seen, State::failing)) {
        reason.copy(shared_->reason.data(), shared_->reason.size() - 1);
    } else {
        const Clock::time_point limit = Clock::now() + std::chrono::milliseconds(100);
        if (shared_->ended.wait(WaitMode::futex, limit, [this] { return failed(); })) return;
    }
    shared_->state = state;
    for (Signal* signal : {&shared_->published, &shared_->freed, &shared_->ended}) signal->notify();
}

void Ring::throw_if_failed() const {
    if (!failed()) return;
    const std::string reason(shared_->reason.data(), strnlen(shared_->reason.data(), shared_->reason.size()));
    throw std::runtime_error(reason.empty() ? "the job failed" : reason);
}

void Ring::sleep_until(Clock::time_point time) {
    shared_->ended.wait(WaitMode::futex, time, [this] { return failed(); });
}

}  // namespace pressfeed::dataplane
