#include "control/scheduler/node.h"

#include <algorithm>
#include <cmath>

namespace pressfeed::control {

double Node::room_for(const Node& consumer) const {
    const bool on_link = distance_to(consumer) > 0 && facts.bandwidth() > 0;
    return std::min(capacity > 0 ? capacity - booked : HUGE_VAL,
                    on_link ? facts.bandwidth() - link_booked : HUGE_VAL);
}

// Time for each byte is averaged, since a few blank bands would otherwise outweigh any number of slow ones.
void Node::note_band(double bytes, double processor_seconds) {
    constexpr double kMemorySeconds = 5;
    if (capacity <= 0 || facts.capacity_is_given() || processor_seconds <= 0) return;
    const double pace = processor_seconds / (bytes * facts.threads() * kRenderingShare);
    const double weight = std::min(1.0, bytes / (capacity * kMemorySeconds));
    capacity = 1 / (1 / capacity + (pace - 1 / capacity) * weight);
}

}  // namespace pressfeed::control
