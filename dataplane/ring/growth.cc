#include "dataplane/ring/growth.h"

#include "io/thread/threads.h"

namespace pressfeed::dataplane {

void RingGrowth::watch() {
    const RingSize size = ring_.size();
    const bool tail = ring_.released() + size.depth >= ring_.layout().band_count();
    const bool busy =
        growing_.valid() && growing_.wait_for(Clock::duration::zero()) == std::future_status::timeout;
    if (tail || busy || size.depth == size.max_depth) return;

    const std::uint32_t fill = ring_.fill();
    if (2 * fill < size.depth) wanted_ = std::min(size.depth + (size.depth + 1) / 2, size.max_depth);
    if (size.depth >= wanted_ || 4 * fill < 3 * size.depth) return;
    // If the memory is not to be had, the failure stays in the future and the job goes on as it was.
    growing_ = std::async(std::launch::async, [this, depth = size.depth + 1] {
        io::lower_thread_priority();
        ring_.grow(depth);
        grown_();
    });
}

}  // namespace pressfeed::dataplane
