#pragma once
#include <vector>

#include "dataplane/sink/sink.h"
#include "io/checksum.h"

namespace pressfeed::dataplane {

/// Hashes each plane of each page, as it leaves the ring.
class HashSink final : public Sink {
public:
    explicit HashSink(const Layout& layout) : running_(layout.inks().size()) {}

    void write(const Rows& rows) override;
    void end_page(std::size_t page) override;

    /// For each finished page, a hash for each ink.
    [[nodiscard]] const std::vector<std::uint64_t>& hashes() const { return hashes_; }

private:
    std::vector<io::RunningChecksum> running_;
    std::vector<std::uint64_t> hashes_;
};

}  // namespace pressfeed::dataplane
