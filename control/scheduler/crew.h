#pragma once
#include <chrono>
#include <map>
#include <string>

#include "control/scheduler/band_ledger.h"

namespace pressfeed::control {

/// The producers that work for one job, and how far each is trusted.
class Crew {
public:
    using Time = std::chrono::microseconds;

    /// A producer that has lost or held up a band gets no more for this long, if there is anyone else.
    static constexpr std::chrono::seconds kBench{10};

    struct Worker {
        std::uint32_t lanes = 0;  // Its threads, or its connections where those are more.
        std::uint64_t dropped_before = 0;
        std::uint32_t rank = 0;
        std::uint32_t depth = 0;
        std::uint32_t bad_deliveries = 0;  // In a row.
        bool loaded = false;
        bool silent = false;
        Time benched_until{};
    };

    std::map<std::string, Worker> workers;

    [[nodiscard]] std::size_t answering() const;
    [[nodiscard]] bool all_loaded() const;
    /// True if someone other than `name` could take over its bands now.
    [[nodiscard]] bool has_stand_in(const std::string& name, Time now) const;
    /// The trusted producer with the most room, so a faster one gets more bands. Null if none has room.
    /// While the `owner` is trusted, it is the only choice.
    [[nodiscard]] const std::string* choose(const BandLedger& ledger, Time now,
                                            std::optional<std::uint32_t> owner) const;
    /// The lowest that no producer that answers has.
    [[nodiscard]] std::uint32_t free_rank() const;

    void note_band_time(Time taken) { usual_ = usual_ == Time() ? taken : usual_ + (taken - usual_) / 8; }
    /// How long a band may take before it is also given to someone else; at least `least`.
    [[nodiscard]] Time patience(Time least) const;

private:
    Time usual_{};  // From Compute to Expelled.
};

}  // namespace pressfeed::control
