#pragma once
#include <future>
#include <list>

namespace pressfeed::io {

/// Runs each task on a thread of its own, and waits for them when it is destroyed. One thread uses it.
class Background {
public:
    /// What the task holds is freed on its own thread, as soon as it has run.
    template <typename Task>
    void start(Task task) {
        running_.remove_if([](const std::future<void>& other) {
            return other.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        });
        running_.push_back(
            std::async(std::launch::async, [held = std::move(task)]() mutable { Task(std::move(held))(); }));
    }

private:
    std::list<std::future<void>> running_;
};

}  // namespace pressfeed::io
