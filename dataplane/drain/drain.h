#pragma once
#include <functional>
#include <vector>

#include "dataplane/ring/ring.h"
#include "dataplane/sink/sink.h"

namespace pressfeed::dataplane {

/// What is known of a drain, also of one that failed.
struct DrainTimes {
    Clock::time_point first_band;  // When it was published.
    Clock::time_point started;     // For a paced job, after the prefill.
    Clock::time_point ended;       // When the last row had been taken.
};

/// Reads a job from its ring into sinks, in order, and commits them.
///
/// With a `rate`, in bytes a second, it behaves as a press: it waits until the ring is full and then
/// takes rows on a clock. `released` is told of each band that leaves the ring.
/// Throws Underrun, the ring's failure, or a sink's.
void drain(Ring& ring, const std::vector<Sink*>& sinks, double rate,
           const std::function<void(BandNumber)>& released, DrainTimes& times);

}  // namespace pressfeed::dataplane
