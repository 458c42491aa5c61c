#include "dataplane/ring/waiting.h"

#include <algorithm>
#include <thread>

#include "io/thread/futex.h"

namespace pressfeed::dataplane {

void Signal::wake(std::uint32_t round) {
    if (round_.compare_exchange_strong(round, round + 1)) io::futex_wake_all(round_);
}

bool Signal::pause(WaitMode mode, unsigned turn, Clock::time_point deadline, std::uint32_t& round) {
    constexpr unsigned kSpins = 128;  // A few microseconds, which is less than a sleep costs.
    if (mode == WaitMode::spin ? (turn + 1) % kSpins != 0 : turn < kSpins) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        asm volatile("yield");
#endif
        return true;
    }
    const Clock::duration left = deadline - Clock::now();
    if (left <= Clock::duration::zero()) return false;
    if (mode == WaitMode::yield) std::this_thread::yield();
    if (mode != WaitMode::futex) return true;
    // Turns go round: announce, sleep briefly, sleep. The caller looks at its condition between them.
    constexpr Clock::duration kFirstSleep = std::chrono::milliseconds(5);
    switch ((turn - kSpins) % 3) {
        case 0: round = round_.fetch_or(1) | 1; break;
        case 1: io::futex_wait(round_, round, std::min(left, kFirstSleep)); break;
        default: io::futex_wait(round_, round, left);
    }
    return true;
}

}  // namespace pressfeed::dataplane
