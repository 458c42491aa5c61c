#pragma once
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

namespace pressfeed::control {

/// A step in a band's way that runs as a plain call, or behind a bounded queue on a thread of its own, and
/// can be switched at any time. Any thread may use it. Its work does not throw.
class Stage {
public:
    using Work = std::function<void()>;

    Stage(const char* name, std::size_t capacity) : name_(name), capacity_(capacity) {}

    void set_queued(bool queued) { queued_ = queued; }
    [[nodiscard]] bool queued() const { return queued_; }
    /// Calls it, or queues it. If the queue is full, the caller is the one that has time to spare, and calls
    /// it.
    void run(const Work& work) {
        if (!offer(work)) work();
    }
    /// False unless it has been queued.
    bool offer(const Work& work);
    /// Waits for what is queued. Nothing is given to it meanwhile.
    void finish() { thread_ = {}; }

    /// Adds the time for which it exists to the stage's.
    class Timer {
    public:
        explicit Timer(Stage& stage) : stage_(stage) {}
        Timer(const Timer&) = delete;
        Timer& operator=(const Timer&) = delete;
        ~Timer() {
            stage_.seconds_ +=
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
        }

    private:
        Stage& stage_;
        std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    };
    double take_seconds() { return seconds_.exchange(0); }

private:
    void serve(const std::stop_token& stop);

    const char* name_;
    std::size_t capacity_;
    std::atomic<bool> queued_ = false;
    std::atomic<double> seconds_ = 0;
    std::mutex mutex_;
    std::condition_variable_any added_;
    std::deque<Work> queue_;
    std::jthread thread_;
};

}  // namespace pressfeed::control
