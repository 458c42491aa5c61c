#pragma once
#include <atomic>
#include <chrono>
#include <cstdint>

namespace pressfeed::dataplane {

/// CLOCK_MONOTONIC, which all processes of a host share.
using Clock = std::chrono::steady_clock;

enum class WaitMode : std::uint32_t {
    futex,  // Sleeps. Costs nothing while idle, and a few microseconds to wake.
    yield,  // Stays runnable, but gives way to any other thread.
    spin,   // Keeps its processor.
};

/// Where threads of any process wait for a condition on other shared state.
///
/// notify() has no fence, which would cost more than all the rest of a hand-over. So it can miss a thread
/// that is just going to sleep, for as long as a store takes to reach another processor. A sleeper
/// therefore looks again after a short first sleep.
class Signal {
public:
    /// Call after changing the state.
    void notify() {
        asm volatile("" ::: "memory");  // The compiler, at least, keeps the order.
        if (const std::uint32_t round = round_.load(std::memory_order_relaxed); round % 2 != 0) wake(round);
    }

    /// Returns false if `deadline` passes before `ready()` holds.
    template <typename Condition>
    bool wait(WaitMode mode, Clock::time_point deadline, Condition ready) {
        std::uint32_t round = 0;
        for (unsigned turn = 0; !ready(); ++turn) {
            if (!pause(mode, turn, deadline, round)) return ready();
        }
        return true;
    }

private:
    void wake(std::uint32_t round);
    bool pause(WaitMode mode, unsigned turn, Clock::time_point deadline, std::uint32_t& round);

    std::atomic<std::uint32_t> round_{0};  // Odd while someone may sleep. Each waking starts a new one.
};

}  // namespace pressfeed::dataplane
