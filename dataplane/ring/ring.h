#pragma once
#include <memory>
#include <optional>
#include <string>

#include "dataplane/band/layout.h"
#include "dataplane/ring/waiting.h"
#include "io/memory/memory.h"

namespace pressfeed::dataplane {

using Slot = std::uint32_t;
/// Names one attempt at one band. Never reused, and hard to guess.
using Ticket = std::uint64_t;

struct RingSize {
    std::uint32_t depth = 0;      // Band n may be started once n < released + depth.
    std::uint32_t max_depth = 0;  // How far the depth may grow.
    std::uint32_t slots = 0;      // Those beyond the depth take no memory until they are needed.
};

/// One job's bands in shared memory. Any threads publish bands in any order; one thread, of any process,
/// reads them in number order. Nothing here takes a lock or allocates.
///
/// A band does not have a fixed slot: the scheduler gives each attempt a slot of its own, and publishing
/// records which one holds the band. So a writer that stalls keeps only its own slot, and the retry goes
/// to another.
class Ring {
public:
    struct Published {
        Slot slot;
        Clock::time_point at;
    };

    static std::shared_ptr<Ring> create(const Layout& layout, RingSize size, WaitMode wait,
                                        int numa_node = 0);
    /// The ring at another's address(). Within one process the mapping is shared.
    static std::shared_ptr<Ring> attach(const std::string& address);
    /// Takes memory that create() has laid out; throws if it is anything else.
    explicit Ring(io::Memory memory);

    [[nodiscard]] std::string address() const { return memory_.address(); }
    [[nodiscard]] int descriptor() const { return memory_.descriptor(); }
    [[nodiscard]] const Layout& layout() const { return layout_; }
    [[nodiscard]] RingSize size() const;
    /// The memory of a slot. Throws if there is no such slot.
    [[nodiscard]] Bytes slot(Slot index) const;
    /// Takes the page faults of the first `slots` slots in this process.
    void touch(std::uint32_t slots) const;
    /// Gives more slots their memory and raises the depth, while the ring is in use.
    void grow(std::uint32_t depth);

    // A writer brackets its work on a slot with these two, which order it after the slot's last reader
    // and before whoever sees the seal.
    [[nodiscard]] Bytes open_slot(Slot index) const;
    void seal(Slot index, Ticket ticket);
    [[nodiscard]] Ticket sealed_by(Slot index) const;

    // A writer in another process may sleep through a change of scheduler, which then no longer knows what
    // slots it has. So it enters a slot for one round, and is refused once the next has begun.
    [[nodiscard]] bool enter(Slot index, std::uint64_t round);
    void leave(Slot index) { --writers_[index]; }
    /// Returns the slots that writers of earlier rounds are still in.
    std::vector<Slot> begin_round(std::uint64_t round);

    /// Each band is published once, and only within the depth.
    void publish(BandNumber band, Published where) {
        Entry& entry = entries_[band & entry_mask_];
        entry.where = where;
        entry.after.store(band + 1, std::memory_order_release);
        shared_->published.notify();
    }
    /// True from publication on, also after release.
    [[nodiscard]] bool has(BandNumber band) const {
        return entries_[band & entry_mask_].after.load(std::memory_order_acquire) > band;
    }
    /// For a band that it has, and that is not released.
    [[nodiscard]] Slot slot_of(BandNumber band) const { return entries_[band & entry_mask_].where.slot; }
    /// Reader: waits for a band that it has not released. Empty on timeout or failure.
    std::optional<Published> wait_for(BandNumber band,
                                      Clock::time_point deadline = Clock::time_point::max()) {
        shared_->published.wait(wait_, deadline, [&] { return has(band) || failed(); });
        return failed() || !has(band) ? std::nullopt : std::optional(entries_[band & entry_mask_].where);
    }
    /// Reader: has finished with this band and all before it.
    void release(BandNumber band) {
        shared_->released.store(band + 1, std::memory_order_release);
        shared_->freed.notify();
    }
    [[nodiscard]] BandNumber released() const { return shared_->released.load(std::memory_order_acquire); }
    /// Waits until `count` bands are released. False on timeout or failure.
    bool wait_released(BandNumber count, Clock::time_point deadline = Clock::time_point::max()) {
        shared_->freed.wait(wait_, deadline, [&] { return released() >= count || failed(); });
        return released() >= count;
    }
    /// How many bands the reader could take now without waiting.
    [[nodiscard]] std::uint32_t fill() const;

    /// Ends the job for everyone who waits. The first reason stays.
    void fail(const std::string& reason) { end(State::failed, reason); }
    /// A row was due and had not arrived. Both count from zero.
    void fail_for_underrun(std::uint32_t page, std::uint32_t row);
    [[nodiscard]] bool failed() const {
        return shared_->state.load(std::memory_order_acquire) >= State::failed;
    }
    [[nodiscard]] bool underran() const { return shared_->state == State::underran; }
    void throw_if_failed() const;
    /// Sleeps until `time` or failure, whatever the wait mode.
    void sleep_until(Clock::time_point time);

private:
    enum class State : std::uint32_t { running, failing, failed, underran };

    /// The start of the memory. The pages, entries, seals, writers and slots follow.
    struct Shared {
        std::uint64_t format;
        std::uint64_t band_bytes;
        std::uint64_t slot_bytes;
        std::uint32_t max_depth;
        std::uint32_t slots;
        std::uint32_t page_count;
        std::uint32_t ink_count;
        WaitMode wait;
        std::array<Ink, kMaxInks> inks;
        std::array<char, 1024> reason;
        std::atomic<std::uint32_t> depth;
        std::atomic<State> state;
        std::atomic<std::uint64_t> round;
        Signal ended;
        alignas(2 * io::kCacheLine) Signal published;
        alignas(2 * io::kCacheLine) std::atomic<BandNumber> released;
        Signal freed;
    };
    struct Entry {
        std::atomic<BandNumber> after;  // The last band published here, plus one.
        Published where;
    };
    struct Offsets;

    static Shared* checked(const io::Memory& memory);
    void end(State state, const std::string& reason);

    io::Memory memory_;
    Shared* shared_;
    // Copies, so that a driver that scribbles on the header cannot send us outside the mapping.
    Layout layout_;
    WaitMode wait_;
    RingSize limits_;
    Entry* entries_ = nullptr;
    std::uint64_t entry_mask_ = 0;
    std::atomic<Ticket>* seals_ = nullptr;
    std::atomic<std::uint64_t>* writers_ = nullptr;
    std::size_t slots_offset_ = 0;
    std::size_t slot_stride_ = 0;
};

}  // namespace pressfeed::dataplane
