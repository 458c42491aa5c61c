#pragma once
#include "dataplane/ring/ring.h"

namespace pressfeed::dataplane {

/// One being rendered, one waiting for the thread, and one on its way to the reader.
constexpr std::uint32_t kBandsPerThread = 3;

/// Large bands cost less in messages; small ones spread a small job over the threads and keep the ring small.
/// `reserve_bytes` is what a paced job takes in its reaction time.
std::size_t choose_band_bytes(std::uint64_t job_bytes, std::uint32_t threads, double reserve_bytes);

struct RingDemand {
    std::uint32_t producers = 1;
    std::uint32_t threads = 1;  // Of all producers together.
    double rate = 0;            // Bytes a second, or 0 for a job that is not paced.
    double reaction_seconds = 0;
    std::uint64_t run_bands = 0;  // The most in a row that go to one producer.
};

/// An unpaced ring is just deep enough to keep every thread busy, so that it stays in the cache.
/// A paced one also holds what the press takes in the reaction time, and may grow to four times that.
RingSize size_ring(const Layout& layout, const RingDemand& demand);

}  // namespace pressfeed::dataplane
