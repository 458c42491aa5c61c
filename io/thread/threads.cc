#include "io/thread/threads.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <future>

#include "io/error.h"

#include "io/thread/account.h"

namespace pressfeed::io {

std::vector<int> allowed_cpus() {
    cpu_set_t set;
    check(sched_getaffinity(0, sizeof set, &set), "sched_getaffinity");
    std::vector<int> cpus;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
    }
    return cpus;
}

void pin_thread(const std::vector<int>& cpus) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int cpu : cpus) CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);  // If the allowed set has shrunk meanwhile, the thread floats.
}

void name_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

void lower_thread_priority() {
    // On Linux the nice value belongs to the thread.
    const auto self = static_cast<id_t>(gettid());
    setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + 5);
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
    std::atomic<std::size_t> next{0};
    const auto take_turns = [&] {
        for (std::size_t i = next++; i < count; i = next++) work(i);
    };
    std::vector<std::future<void>> helpers;
    for (std::size_t n = std::min(count, allowed_cpus().size()); n > 1; --n) {
        helpers.push_back(std::async(std::launch::async, Charged(take_turns)));
    }
    take_turns();
    for (auto& helper : helpers) helper.get();
}

}  // namespace pressfeed::io
