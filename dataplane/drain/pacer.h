#pragma once
#include "dataplane/band/layout.h"
#include "dataplane/ring/waiting.h"

namespace pressfeed::dataplane {

/// A press's clock: from the start, rows fall due at a constant number of bytes a second.
class Pacer {
public:
    Pacer(double bytes_per_second, Clock::time_point start) : rate_(bytes_per_second), start_(start) {}

    /// When the first row that has not been taken is due.
    [[nodiscard]] Clock::time_point next_due() const;
    /// How many rows last about so long. A thread cannot sleep for the few microseconds that one row lasts.
    [[nodiscard]] std::uint32_t run_rows(std::size_t row_bytes, double seconds = 1e-3) const;
    void take(std::uint64_t bytes) { taken_bytes_ += bytes; }

private:
    double rate_;
    Clock::time_point start_;
    std::uint64_t taken_bytes_ = 0;
};

}  // namespace pressfeed::dataplane
