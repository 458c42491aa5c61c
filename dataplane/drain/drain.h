#pragma once
#include <functional>
#include <vector>

#include "dataplane/ring/ring.h"
#include "dataplane/sink/sink.h"

namespace pressfeed::dataplane {

struct DrainOptions {
    /// Bytes a second. The drain then behaves as a press: it waits until the ring is full, and takes rows
    /// on a clock.
    double rate = 0;
    /// A driver reads the ring and sets the pace. The drain only looks on, for the sinks.
    bool driver = false;
    /// Waits, once the ring is full enough, until the job may print, and returns the time of its first row.
    std::function<Clock::time_point()> await_turn = Clock::now;
    /// The last row has been taken; the sinks have yet to finish. It is told when the next job's first row is
    /// due.
    std::function<void(Clock::time_point)> end_turn = [](Clock::time_point) {};
};

/// What is known of a drain, also of one that failed.
struct DrainTimes {
    Clock::time_point first_band;    // When it was published.
    Clock::time_point started;       // For a paced job, after the prefill.
    Clock::time_point ended;         // When the last row had been taken.
    Clock::duration longest_wait{};  // For a band after the first.
};

/// Reads a job from its ring into sinks, in order, and commits them. `released` is told of each band that
/// leaves the ring. Throws the ring's failure, which may be an underrun, or a sink's.
void drain(Ring& ring, const std::vector<Sink*>& sinks, const DrainOptions& options,
           const std::function<void(BandNumber)>& released, DrainTimes& times);

}  // namespace pressfeed::dataplane
