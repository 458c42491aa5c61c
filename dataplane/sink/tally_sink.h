#pragma once
#include <vector>

#include "dataplane/sink/sink.h"

namespace pressfeed::dataplane {

/// How many counts an ink has: one for each code from 1, or for continuous tone one sum of all codes.
constexpr std::size_t tally_size(const Ink& ink) { return ink.bits == 8 ? 1 : (1U << ink.bits) - 1; }

/// Counts the drops of each size that leave the ring.
class TallySink final : public Sink {
public:
    /// The pages after `distinct_pages` are copies of those, and need no counting.
    TallySink(const Layout& layout, std::size_t distinct_pages)
        : layout_(layout), distinct_pages_(distinct_pages) {}

    void begin_page(std::size_t page) override;
    void write(const Rows& rows) override;

    /// For each page and each ink, its counts.
    [[nodiscard]] const std::vector<std::uint64_t>& counts() const { return counts_; }

private:
    const Layout& layout_;
    std::size_t distinct_pages_;
    std::vector<std::uint64_t> counts_;
    std::size_t page_start_ = 0;
};

}  // namespace pressfeed::dataplane
