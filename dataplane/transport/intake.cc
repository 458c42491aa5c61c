#include "dataplane/transport/intake.h"

#include <algorithm>

#include "dataplane/band/packing.h"
#include "io/checksum.h"

namespace pressfeed::dataplane {

void Intake::pull(Receiver& receiver, const std::string& address, const Delivery& delivery) {
    Bytes destination = ring_->open_slot(delivery.slot).first(ring_->layout().place(delivery.band).bytes);
    if (delivery.packed_bytes > 0)
        destination = destination.first(std::min(delivery.packed_bytes, destination.size()));
    {
        const std::lock_guard lock(mutex_);
        open_.push_back(delivery);
    }
    receiver.pull(address, {delivery.ticket, delivery.band, destination, shared_from_this()});
}

Intake::Contents Intake::begin_round(std::uint64_t round) {
    const std::lock_guard lock(mutex_);
    Contents contents{ring_->released(), {}, ring_->begin_round(round)};
    for (Delivery& delivery : open_) {
        delivery.stale = true;
        contents.busy.push_back(delivery.slot);
    }
    for (BandNumber band = contents.released; band < contents.released + ring_->size().max_depth; ++band) {
        if (ring_->has(band)) contents.bands[band] = ring_->slot_of(band);
    }
    return contents;
}

void Intake::pulled(Ticket ticket, const std::string& problem) {
    std::unique_lock lock(mutex_);
    const Delivery delivery = *std::ranges::find(open_, ticket, &Delivery::ticket);
    lock.unlock();
    const bool good = problem.empty() && intact(delivery);
    lock.lock();
    const auto found = std::ranges::find(open_, ticket, &Delivery::ticket);
    const bool stale = found->stale;
    open_.erase(found);
    if (stale) return;
    if (!problem.empty()) return report_(ticket, Outcome::lost, problem);
    if (!good) return report_(ticket, Outcome::corrupt, "its checksum was wrong");
    if (ring_->has(delivery.band)) return report_(ticket, Outcome::duplicate, {});
    const Clock::time_point arrived = Clock::now();
    report_(ticket, Outcome::published, {});
    ring_->publish(delivery.band, {delivery.slot, arrived});
}

bool Intake::intact(const Delivery& delivery) const {
    if (!delivery.checksum) return ring_->sealed_by(delivery.slot) == delivery.ticket;
    const Bytes band = ring_->slot(delivery.slot).first(ring_->layout().place(delivery.band).bytes);
    if (delivery.packed_bytes > 0 && !unpack_band(band, std::min(delivery.packed_bytes, band.size())))
        return false;
    return io::checksum(band) == delivery.checksum;
}

}  // namespace pressfeed::dataplane
