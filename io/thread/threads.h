#pragma once
#include <cstddef>
#include <functional>
#include <vector>

namespace pressfeed::io {

/// The processors that this thread may run on, in order.
std::vector<int> allowed_cpus();

/// Keeps this thread, and those that it starts from now on, to these processors.
void pin_thread(const std::vector<int>& cpus);

/// Names this thread for `top -H` and `perf`; at most 15 characters.
void name_thread(const char* name);

/// Lets the process's other threads take this thread's processor as soon as they wake.
void lower_thread_priority();

/// Calls `work(i)` for every i below `count`, on all allowed processors, and waits.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace pressfeed::io
