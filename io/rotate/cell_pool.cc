#include "io/rotate/cell_pool.h"

#include <algorithm>
#include <numeric>

namespace pressfeed::io {

CellPool::CellPool(Bytes memory, std::size_t cell_bytes)
    : memory_(memory.data()), cell_bytes_(cell_bytes), free_(memory.size() / cell_bytes) {
    std::iota(free_.rbegin(), free_.rend(), 0);
}

void CellPool::claim_row(Tile& tile, std::uint64_t y) {
    std::unique_lock lock(mutex_);
    wait(lock, [&] { return free_.size() >= tile.size.across; });
    std::copy_n(free_.rbegin(), tile.size.across, &tile.slots[y * tile.size.across]);
    free_.resize(free_.size() - tile.size.across);
}

void CellPool::hand_over(Tile tile) {
    std::unique_lock lock(mutex_);
    wait(lock, [this] { return !full_; });
    full_ = std::move(tile);
    changed_.notify_all();
}

Tile CellPool::take(const std::function<void()>& meanwhile) {
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, std::chrono::milliseconds(50), [this] { return full_ || failure_; })) {
        lock.unlock();
        meanwhile();
        lock.lock();
    }
    if (failure_) std::rethrow_exception(failure_);
    changed_.notify_all();
    return *std::exchange(full_, std::nullopt);
}

void CellPool::release_columns(const Tile& tile, std::uint64_t first, std::uint64_t end) {
    if (first == end) return;
    const std::lock_guard lock(mutex_);
    for (std::uint64_t y = 0; y < tile.size.down; ++y) {
        for (std::uint64_t x = first; x < end; ++x) free_.push_back(tile.slot(x, y));
    }
    changed_.notify_all();
}

void CellPool::fail() {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
    changed_.notify_all();
}

void CellPool::wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready) {
    changed_.wait(lock, [&] { return failure_ || ready(); });
    if (failure_) std::rethrow_exception(failure_);
}

}  // namespace pressfeed::io
