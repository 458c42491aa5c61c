#pragma once
#include <chrono>
#include <cstdint>
#include <string>

namespace pressfeed::control {

/// "[####......]  40%  2.1 GiB/s  3.0 s left"
std::string progress_line(std::uint64_t done, std::uint64_t total, double seconds);

/// Keeps that line up to date on standard error, if that is a terminal, and removes it at the end.
class ProgressBar {
public:
    explicit ProgressBar(std::uint64_t total_bytes) : total_(total_bytes) {}
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    void show(std::uint64_t done_bytes);

private:
    std::uint64_t total_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    bool shown_ = false;
};

}  // namespace pressfeed::control
