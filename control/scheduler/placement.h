#pragma once
#include "control/scheduler/stream.h"

namespace pressfeed::control {

struct Demand {
    const Node* consumer;
    double rate;
    double cost;
};

/// Why the cluster cannot hold these rates, one for each consumer, all at once. Empty if it can.
std::string refusal_of(std::vector<Demand> demands, const Nodes& nodes);

/// Whether that rate could be booked now, or once `before` has ended.
bool has_room(const Node& consumer, double rate, double cost, const Nodes& nodes, const Stream* before);

/// Gives a paced stream as few and as near producers as hold its rate, or moves it to nearer ones. True if
/// all of its rate is booked. `others` may be moved to make room, where that costs them no locality.
bool place_paced(Stream& stream, Nodes& nodes, const std::vector<Stream*>& others);

std::uint32_t producers_for_unpaced(std::uint64_t bytes, std::uint32_t asked);
/// Makes up a stream's crew without booking anything. It takes those of `before` first, if there is one.
void staff_unbooked(Stream& stream, Nodes& nodes, const Stream* before);

void hire_spares(Stream& stream, Nodes& nodes);

}  // namespace pressfeed::control
