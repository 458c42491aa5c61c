// The ring on 8-byte items between two threads, beside the same ring built on a mutex and conditions.
#include "dataplane/ring/ring.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

#include "io/thread/threads.h"

namespace pressfeed::dataplane {
namespace {

constexpr std::uint32_t kDepth = 1024;

template <WaitMode kMode>
class LockFree {
public:
    void put(BandNumber item, std::int64_t value) {
        // The reader's counter is looked at only when the room last seen has run out.
        if (item >= room_until_) {
            ring_->wait_released(item + 1 - kDepth);
            room_until_ = ring_->released() + kDepth;
        }
        ring_->publish(item, {0, Clock::time_point(Clock::duration(value))});
    }

    std::int64_t take(BandNumber item) {
        const std::int64_t value = ring_->wait_for(item)->at.time_since_epoch().count();
        ring_->release(item);
        return value;
    }

private:
    std::shared_ptr<Ring> ring_ = Ring::create({{{{"K"}, 8}}, {{8, 1, 1, 1}}, 8}, {kDepth, kDepth, 1}, kMode);
    alignas(128) BandNumber room_until_ = kDepth;
};

class Locked {
public:
    void put(BandNumber item, std::int64_t value) {
        std::unique_lock lock(mutex_);
        freed_.wait(lock, [&] { return item < released_ + kDepth; });
        entries_[item % kDepth] = {item + 1, value};
        lock.unlock();
        published_.notify_one();
    }

    std::int64_t take(BandNumber item) {
        std::unique_lock lock(mutex_);
        published_.wait(lock, [&] { return entries_[item % kDepth].first > item; });
        const std::int64_t value = entries_[item % kDepth].second;
        released_ = item + 1;
        lock.unlock();
        freed_.notify_one();
        return value;
    }

private:
    std::mutex mutex_;
    std::condition_variable published_;
    std::condition_variable freed_;
    std::array<std::pair<BandNumber, std::int64_t>, kDepth> entries_{};
    BandNumber released_ = 0;
};

template <typename Write, typename Read>
void on_two_processors(Write write, Read read) {
    const std::vector<int> cpus = io::allowed_cpus();
    const std::jthread writer([&] { io::pin_thread({cpus.front()}), write(); });
    const std::jthread reader([&] { io::pin_thread({cpus.back()}), read(); });
}

std::int64_t now() { return Clock::now().time_since_epoch().count(); }

template <typename Queue>
void throughput(benchmark::State& state) {
    constexpr BandNumber kItems = 2'000'000;
    for ([[maybe_unused]] auto iteration : state) {
        Queue queue;
        on_two_processors(
            [&] {
                for (BandNumber i = 0; i < kItems; ++i) queue.put(i, 1);
            },
            [&] {
                for (BandNumber i = 0; i < kItems; ++i) benchmark::DoNotOptimize(queue.take(i));
            });
    }
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(kItems));
}

// Items are 100 us apart, so the reader is always waiting when one comes.
template <typename Queue>
void hand_over(benchmark::State& state) {
    std::vector<std::int64_t> delays(10'000);
    for ([[maybe_unused]] auto iteration : state) {
        Queue queue;
        const auto write = [&] {
            for (BandNumber i = 0; i < delays.size(); ++i) {
                for (const std::int64_t due = now() + 100'000; now() < due;) {
                }
                queue.put(i, now());
            }
        };
        const auto read = [&] {
            for (BandNumber i = 0; i < delays.size(); ++i) {
                const std::int64_t sent = queue.take(i);
                delays[i] = now() - sent;
            }
        };
        on_two_processors(write, read);
    }
    std::ranges::sort(delays);
    state.counters["p50_ns"] = static_cast<double>(delays[delays.size() / 2]);
    state.counters["p99.9_ns"] = static_cast<double>(delays[delays.size() * 999 / 1000]);
}

template <typename Queue>
bool add(const std::string& name) {
    benchmark::RegisterBenchmark(("ring/throughput/" + name).c_str(), throughput<Queue>)->UseRealTime();
    benchmark::RegisterBenchmark(("ring/hand-over/" + name).c_str(), hand_over<Queue>)->Iterations(1);
    return true;
}

const bool registered = add<Locked>("mutex") && add<LockFree<WaitMode::futex>>("futex") &&
                        add<LockFree<WaitMode::yield>>("yield") && add<LockFree<WaitMode::spin>>("spin");

}  // namespace
}  // namespace pressfeed::dataplane
