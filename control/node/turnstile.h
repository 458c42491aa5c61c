#pragma once
#include <algorithm>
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

    /// A stream's. Only the turnstile looks inside.
    struct Place {
        bool begun = false;
        bool turned_away = false;
        bool left = false;
        std::optional<Clock::time_point> due;  // When the one before it ended, if it was next by then.
    };

    struct Turn {
        Clock::time_point start;
        std::optional<Clock::duration> gap;
    };

    void admit(Place& place) {
        const std::lock_guard lock(mutex_);
        if (!place.left && !place.turned_away && std::ranges::count(queue_, &place) == 0)
            queue_.push_back(&place);
        changed_.notify_all();
    }

    /// Until it is first in line. Empty if it has been turned away.
    std::optional<Turn> await(Place& place) {
        std::unique_lock lock(mutex_);
        const bool in_time = !place.due;
        changed_.wait(lock,
                      [&] { return place.turned_away || (!queue_.empty() && queue_.front() == &place); });
        if (place.turned_away) return std::nullopt;
        const Clock::time_point now = Clock::now();
        if (!place.due) return Turn{now, std::nullopt};
        const Clock::time_point due = std::min(now, *place.due);
        return Turn{in_time ? due : now, now - due};
    }

    /// False if it has been turned away.
    bool begin(Place& place) {
        const std::lock_guard lock(mutex_);
        return place.begun = !place.turned_away;
    }

    void leave(Place& place, Clock::time_point next_due = Clock::now()) {
        const std::lock_guard lock(mutex_);
        if (std::exchange(place.left, true)) return;
        std::erase(queue_, &place);
        if (place.begun && !queue_.empty()) queue_.front()->due = next_due;
        changed_.notify_all();
    }

    /// Does `last_act`, unless it has begun. It keeps its place until it leaves, since it may hold the
    /// driver's door.
    void turn_away(Place& place, const std::function<void()>& last_act) {
        const std::lock_guard lock(mutex_);
        if (place.begun || place.left || std::exchange(place.turned_away, true)) return;
        last_act();
        changed_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Place*> queue_;
};

}  // namespace pressfeed::control
