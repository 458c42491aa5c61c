#include "control/tuning/stage.h"

#include "io/thread/account.h"
#include "io/thread/threads.h"

namespace pressfeed::control {

bool Stage::offer(const Work& work) {
    if (!queued_) return false;
    const std::lock_guard lock(mutex_);
    if (queue_.size() >= capacity_) return false;
    if (!thread_.joinable())
        thread_ = std::jthread(io::Charged([this](const std::stop_token& stop) { serve(stop); }));
    queue_.push_back(work);
    added_.notify_one();
    return true;
}

void Stage::serve(const std::stop_token& stop) {
    io::name_thread(name_);
    std::unique_lock lock(mutex_);
    while (added_.wait(lock, stop, [this] { return !queue_.empty(); })) {
        const Work work = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        work();
        lock.lock();
    }
}

}  // namespace pressfeed::control
