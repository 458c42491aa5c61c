#include "control/scheduler/node.h"

#include <algorithm>
#include <cmath>

#include "control/forecast/timing.h"

namespace pressfeed::control {
namespace {

double rendering_processors(const wire::Register& facts) {
    return kRenderingShare * std::max(std::min(facts.threads(), facts.about().processors()), 1U);
}

}  // namespace

double capacity_of(const wire::Register& facts) {
    return rendering_processors(facts) * speed_of(facts.about()) * kStandardBytesPerSecond;
}

double Node::room_for(const Node& consumer, double cost, double freed, double freed_cost) const {
    const bool on_link = distance_to(consumer) > 0 && facts.bandwidth() > 0;
    return std::min((or_endless(capacity) - booked + freed * cost_of(freed_cost)) / cost_of(cost),
                    on_link ? facts.bandwidth() - link_booked + freed : HUGE_VAL);
}

// Time for each byte is averaged, since a few blank bands would otherwise outweigh any number of slow ones.
void Node::note_band(double bytes, double processor_seconds) {
    constexpr double kMemorySeconds = 5;
    if (best_capacity <= 0 || facts.capacity_is_given() || processor_seconds <= 0) return;
    const double pace = processor_seconds / (bytes * rendering_processors(facts));
    const double weight = std::min(1.0, bytes / (best_capacity * kMemorySeconds));
    best_capacity = 1 / (1 / best_capacity + (pace - 1 / best_capacity) * weight);
}

void Node::recover(Time passed) {
    constexpr double kMemorySeconds = 30;
    if (crews == 0) best_capacity += (facts.capacity() - best_capacity) * seconds_of(passed) / kMemorySeconds;
}

void Node::note_load() {
    constexpr double kUsable = 0.9;
    constexpr double kLeastShare = 0.05;  // A capacity of 0 would mean no limit.
    capacity = best_capacity;
    if (facts.has_spare_processors() && !facts.capacity_is_given())
        capacity *=
            std::clamp(kUsable * facts.spare_processors() / rendering_processors(facts), kLeastShare, 1.0);
}

}  // namespace pressfeed::control
