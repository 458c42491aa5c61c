#include "control/scheduler/band_ledger.h"

#include <algorithm>

namespace pressfeed::control {

BandLedger::BandLedger(const wire::Reserved& ring)
    : bands_(ring.bands()),
      depth_(ring.depth()),
      released_(ring.released()),
      next_(released_),
      in_ring_(ring.in_ring().begin(), ring.in_ring().end()) {
    std::set<Slot> taken(ring.busy_slots().begin(), ring.busy_slots().end());
    for (const auto& [band, slot] : in_ring_) {
        taken.insert(slot);
        while (next_ < band) to_retry_.insert(next_++);
        next_ = band + 1;
    }
    for (Slot slot = ring.slots(); slot-- > 0;) {
        if (!taken.contains(slot)) free_slots_.push_back(slot);
    }
}

bool BandLedger::can_start() const {
    return !free_slots_.empty() && (!to_retry_.empty() || next_ < std::min(bands_, released_ + depth_));
}

const BandLedger::Attempt& BandLedger::start(Ticket ticket, const std::string& producer,
                                             std::chrono::microseconds now) {
    const BandNumber band = to_retry_.empty() ? next_++ : to_retry_.extract(to_retry_.begin()).value();
    attempts_.push_back({ticket, band, free_slots_.back(), producer, now});
    free_slots_.pop_back();
    return attempts_.back();
}

BandLedger::Attempt* BandLedger::find(Ticket ticket) {
    const auto found = std::ranges::find(attempts_, ticket, &Attempt::ticket);
    return found == attempts_.end() ? nullptr : &*found;
}

std::uint32_t BandLedger::attempts_of(const std::string& producer) const {
    return std::ranges::count(attempts_, producer, &Attempt::producer);
}

void BandLedger::finish(Ticket ticket, bool published) {
    const auto found = std::ranges::find(attempts_, ticket, &Attempt::ticket);
    const BandNumber band = found->band;
    const Slot slot = found->slot;
    attempts_.erase(found);
    if (published) {
        in_ring_.emplace(band, slot);
        to_retry_.erase(band);
    } else {
        free_slots_.push_back(slot);
        wait_again(band);
    }
}

void BandLedger::doubt(Ticket ticket) {
    find(ticket)->doubted = true;
    wait_again(find(ticket)->band);
}

void BandLedger::doubt(const std::string& producer) {
    for (Attempt& attempt : attempts_) {
        if (attempt.producer != producer) continue;
        attempt.doubted = true;
        wait_again(attempt.band);
    }
}

void BandLedger::write_off(const std::string& producer, bool may_write) {
    doubt(producer);
    for (const Attempt& attempt : std::vector(attempts_)) {
        if (attempt.producer != producer) continue;
        find(attempt.ticket)->producer.clear();
        if (!may_write && !attempt.expelling) finish(attempt.ticket, false);
    }
}

const BandLedger::Attempt* BandLedger::oldest() const {
    const auto found = std::ranges::find(attempts_, false, &Attempt::doubted);
    return found == attempts_.end() ? nullptr : &*found;
}

void BandLedger::release(BandNumber bands) {
    released_ = std::max(released_, bands);
    while (!in_ring_.empty() && in_ring_.begin()->first < released_) {
        free_slots_.push_back(in_ring_.begin()->second);
        in_ring_.erase(in_ring_.begin());
    }
}

void BandLedger::wait_again(BandNumber band) {
    const auto trusted = [band](const Attempt& attempt) { return attempt.band == band && !attempt.doubted; };
    if (!delivered(band) && std::ranges::none_of(attempts_, trusted)) to_retry_.insert(band);
}

}  // namespace pressfeed::control
