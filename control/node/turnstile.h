#pragma once
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "dataplane/ring/waiting.h"

namespace pressfeed::control {

/// Lets a consumer's streams print one at a time, in the order in which they were told to go. The next one is
/// waiting with its ring full, so no message lies between one job's last row and the next one's first.
class Turnstile {
public:
    using Clock = dataplane::Clock;

    void admit(std::uint64_t stream) {
        const std::lock_guard lock(mutex_);
        if (std::ranges::count(queue_, stream) == 0) queue_.push_back(stream);
        changed_.notify_all();
    }

    struct Turn {
        Clock::time_point start;
        std::optional<Clock::duration>
            gap;  // From when its first row was due, if another was printing as it came to wait.
    };
    /// Empty if `given_up` says so, which is asked again at each wake().
    std::optional<Turn> await(std::uint64_t stream, const std::function<bool()>& given_up) {
        std::unique_lock lock(mutex_);
        const bool follows = printing_ != 0;
        changed_.wait(lock, [&] { return given_up() || (!queue_.empty() && queue_.front() == stream); });
        if (given_up()) return std::nullopt;
        printing_ = stream;
        const Clock::time_point now = Clock::now();
        return follows ? Turn{std::min(now, free_from_), now - std::min(now, free_from_)}
                       : Turn{now, std::nullopt};
    }

    void leave(std::uint64_t stream, Clock::time_point next_due = Clock::now()) {
        const std::lock_guard lock(mutex_);
        if (printing_ == stream) printing_ = 0, free_from_ = next_due;
        std::erase(queue_, stream);
        changed_.notify_all();
    }

    /// Does `action` unless the stream has had its turn, and then wakes those that wait.
    void unless_begun(const std::atomic<bool>& begun, std::uint64_t stream,
                      const std::function<void()>& action) {
        const std::lock_guard lock(mutex_);
        if (printing_ != stream && !begun) action();
        changed_.notify_all();
    }

    void wake() {
        const std::lock_guard lock(mutex_);
        changed_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::uint64_t> queue_;
    std::uint64_t printing_ = 0;
    Clock::time_point free_from_;
};

}  // namespace pressfeed::control
