#pragma once
#include <functional>
#include <future>

#include "dataplane/ring/ring.h"

namespace pressfeed::dataplane {

/// Deepens a paced job's ring when it has had a near miss: it fell below half, so the reaction time was
/// too short for this job. New memory takes processor time that a ring in trouble cannot spare, so it grows
/// a slot at a time, and only while it is nearly full again. For the thread that sees bands released.
class RingGrowth {
public:
    /// `grown` is called on another thread, once the new slots have their memory.
    RingGrowth(Ring& ring, std::function<void()> grown) : ring_(ring), grown_(std::move(grown)) {}

    /// Call after each release.
    void watch();

private:
    Ring& ring_;
    std::function<void()> grown_;
    std::uint32_t wanted_ = 0;
    std::future<void> growing_;
};

}  // namespace pressfeed::dataplane
