#pragma once
#include <functional>
#include <future>

#include "dataplane/ring/ring.h"

namespace pressfeed::dataplane {

/// Deepens a paced job's ring when it has had a near miss: it fell below half, so the reaction time was
/// too short for this job. For the thread that sees bands released.
class RingGrowth {
public:
    /// `grown` is called on another thread, once the new slots have their memory.
    RingGrowth(Ring& ring, std::function<void()> grown) : ring_(ring), grown_(std::move(grown)) {}

    /// Call after each release.
    void watch();

private:
    Ring& ring_;
    std::function<void()> grown_;
    bool was_nearly_full_ = true;  // Since it last grew. If it never fills, more slots would not help.
    std::future<void> growing_;
};

}  // namespace pressfeed::dataplane
