#pragma once
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace pressfeed::dataplane {

struct SimulatedDriver {
    std::string ring;
    bool press = false;  // A reader for each ink, kept in step by a master. Otherwise one reads all inks.
    double rate = 0;     // Bytes a second, or 0 for flat out.
    std::chrono::microseconds jitter{0};  // It pauses for up to this long at random, then catches up.
    std::chrono::microseconds patience{0};
};

struct DriverAccount {
    struct Page {
        std::uint32_t width;
        std::uint32_t height;
        std::vector<std::uint64_t> hashes;
    };

    std::string error;
    bool underrun = false;
    std::vector<std::string> inks;
    std::vector<Page> pages;
    std::uint64_t bytes = 0;
    double seconds = 0;      // From the first row to the last.
    double lowest_fill = 1;  // Of the depth, before the job's tail.
};

/// Reads one job as a printer's driver would, through the C API alone, and hashes it.
DriverAccount simulate_driver(const SimulatedDriver& driver);

}  // namespace pressfeed::dataplane
