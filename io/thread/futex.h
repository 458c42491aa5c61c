#pragma once
#include <atomic>
#include <chrono>
#include <cstdint>

namespace pressfeed::io {

// std::atomic::wait uses private futexes, which do not work between processes, and has no timeout.

/// Sleeps while `word` holds `expected`, for at most `timeout`. May return early.
void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, std::chrono::nanoseconds timeout);
void futex_wake_all(std::atomic<std::uint32_t>& word);

}  // namespace pressfeed::io
