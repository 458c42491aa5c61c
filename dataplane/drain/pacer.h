#pragma once
#include <stdexcept>

#include "dataplane/band/layout.h"
#include "dataplane/ring/waiting.h"

namespace pressfeed::dataplane {

/// A row was due and its band had not arrived.
class Underrun : public std::runtime_error {
public:
    /// `page` and `row` count from zero.
    Underrun(std::uint32_t page, std::uint32_t row);
};

/// A press's clock: from the start, rows fall due at a constant number of bytes a second.
class Pacer {
public:
    Pacer(double bytes_per_second, Clock::time_point start) : rate_(bytes_per_second), start_(start) {}

    /// When the first row that has not been taken is due.
    [[nodiscard]] Clock::time_point next_due() const;
    /// Takes the rows to print next, from `available` ones of `row_bytes` each. They come in runs of about
    /// a millisecond, since a thread cannot sleep for the few microseconds that one row lasts.
    std::uint32_t take(std::uint32_t available, std::size_t row_bytes);

private:
    double rate_;
    Clock::time_point start_;
    std::uint64_t taken_bytes_ = 0;
};

}  // namespace pressfeed::dataplane
