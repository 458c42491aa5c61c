#include "dataplane/ring/waiting.h"

#include <thread>

#include "io/thread/futex.h"

namespace pressfeed::dataplane {

void Signal::wake() { io::futex_wake_all(sleeping_); }

bool Signal::pause(WaitMode mode, unsigned turn, Clock::time_point deadline) {
    constexpr unsigned kSpinsPerClockRead = 64;
    const bool spins =
        mode == WaitMode::spin ? (turn + 1) % kSpinsPerClockRead != 0 : turn < kSpinsBeforeSleep;
    if (spins) {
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
    if (mode == WaitMode::futex) io::futex_wait(sleeping_, 1, left);
    return true;
}

}  // namespace pressfeed::dataplane
