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
class Signal {
public:
    /// Call after changing the state.
    void notify(WaitMode mode) {
        // An exchange, so that either it sees the sleeper or the sleeper sees the change.
        if (mode == WaitMode::futex && sleeping_.exchange(0) != 0) wake();
    }

    /// Returns false if `deadline` passes before `ready()` holds.
    template <typename Condition>
    bool wait(WaitMode mode, Clock::time_point deadline, Condition ready) {
        for (unsigned turn = 0; !ready(); ++turn) {
            const bool about_to_sleep = mode == WaitMode::futex && turn >= kSpinsBeforeSleep;
            if (about_to_sleep) {
                sleeping_.exchange(1);
                if (ready()) break;
            }
            if (!pause(mode, turn, deadline)) return ready();
        }
        return true;
    }

private:
    static constexpr unsigned kSpinsBeforeSleep = 4;

    void wake();
    bool pause(WaitMode mode, unsigned turn, Clock::time_point deadline);

    std::atomic<std::uint32_t> sleeping_{0};
};

}  // namespace pressfeed::dataplane
