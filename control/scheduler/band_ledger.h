#pragma once
#include <map>
#include <set>
#include <string>
#include <vector>

#include "control/messages.pb.h"
#include "dataplane/ring/ring.h"

namespace pressfeed::control {

using dataplane::BandNumber;
using dataplane::Slot;
using dataplane::Ticket;

/// Where each band of one job is, and who has each slot of its ring.
///
/// A slot belongs to one attempt until that attempt is known to be over, and then, if it won, to its band
/// until that is released. So no two writers ever have the same slot.
class BandLedger {
public:
    struct Attempt {
        Ticket ticket;
        BandNumber band;
        Slot slot;
        std::string producer;  // Empty once the producer has been written off.
        std::chrono::microseconds started;
        bool expelling = false;  // The consumer has been told to pull it.
        bool doubted = false;    // Its band has been offered to others.
    };

    BandLedger() = default;
    /// Starts from what the consumer says is in its ring.
    explicit BandLedger(const wire::Reserved& ring);

    void deepen(std::uint32_t depth) { depth_ = std::max(depth_, depth); }
    /// True if a band is waiting, lies within the depth, and has a slot to go to.
    [[nodiscard]] bool can_start() const;
    [[nodiscard]] BandNumber next() const { return to_retry_.empty() ? next_ : *to_retry_.begin(); }
    /// Starts the lowest waiting band. The result is valid until the next change.
    const Attempt& start(Ticket ticket, const std::string& producer, std::chrono::microseconds now);
    [[nodiscard]] Attempt* find(Ticket ticket);
    [[nodiscard]] bool delivered(BandNumber band) const {
        return band < released_ || in_ring_.contains(band);
    }
    [[nodiscard]] std::uint32_t attempts_of(const std::string& producer) const;
    /// The oldest attempt that is not doubted, or null.
    [[nodiscard]] const Attempt* oldest() const;
    [[nodiscard]] bool retries_next() const { return !to_retry_.empty(); }
    [[nodiscard]] BandNumber released() const { return released_; }
    [[nodiscard]] std::uint32_t depth() const { return depth_; }
    [[nodiscard]] std::uint32_t fill() const { return in_ring_.size(); }

    /// The attempt is over. If it did not publish its band and nobody else is on it, the band waits again.
    void finish(Ticket ticket, bool published);
    /// Its band waits again, but it may yet be the first to deliver.
    void doubt(Ticket ticket);
    /// The producer is silent, but may still write: its bands wait again and its slots stay taken.
    void doubt(const std::string& producer);
    /// Nothing more will be heard of the producer's attempts. Their slots are free again unless it
    /// `may_write` or the consumer has yet to report on them.
    void write_off(const std::string& producer, bool may_write);
    /// The reader has finished with the first `bands` bands.
    void release(BandNumber bands);

private:
    void wait_again(BandNumber band);

    BandNumber bands_ = 0;
    std::uint32_t depth_ = 0;
    BandNumber released_ = 0;
    BandNumber next_ = 0;  // The first band that has never been started.
    std::set<BandNumber> to_retry_;
    std::vector<Attempt> attempts_;
    std::map<BandNumber, Slot> in_ring_;
    std::vector<Slot> free_slots_;  // A stack: the slot freed last is the likeliest to be in the cache.
};

}  // namespace pressfeed::control
