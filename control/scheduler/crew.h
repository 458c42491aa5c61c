#pragma once
#include <optional>

#include "control/scheduler/band_ledger.h"
#include "control/scheduler/node.h"

namespace pressfeed::control {

/// The producers that work for one stream, and how far each is trusted.
class Crew {
public:
    /// A producer that has lost or held up a band gets no more for this long, if there is anyone else.
    static constexpr std::chrono::seconds kBench{10};

    struct Worker {
        /// Whether it counts as one of the stream's producers from now on.
        [[nodiscard]] bool stays() const { return !leaving && node->available(); }

        Node* node = nullptr;
        bool local = false;       // It renders into the ring.
        std::uint32_t lanes = 0;  // Its threads, or its connections where those are more.
        std::uint64_t dropped_before = 0;
        std::uint32_t rank = 0;
        double share = 0;  // Of the stream's rate: reserved until it is loaded, and then allocated.
        double cost = 1;
        bool spare = false;
        bool leaving = false;              // It works on until those that replace it are loaded.
        std::uint32_t depth = 0;           // 0 until it has been told to preload.
        std::uint32_t bad_deliveries = 0;  // In a row.
        bool loaded = false;
        Time benched_until{};
        Time pace{};  // From one band to the next, while it has work.
        Time delivered{};
    };

    std::map<std::string, Worker> workers;

    [[nodiscard]] std::size_t answering() const;
    /// Apart from spares, and those that are leaving or silent.
    [[nodiscard]] bool all_loaded() const;
    /// True if someone other than `name` could take over its bands now.
    [[nodiscard]] bool has_stand_in(const std::string& name, Time now) const;
    /// True if it gets no more bands, since others have taken over.
    [[nodiscard]] bool relieved(const Worker& worker, Time now) const;
    /// The producer that would deliver the next band first. Null if it is better to wait for one. While the
    /// `owner` is trusted, it is the only choice.
    [[nodiscard]] Worker* choose(const BandLedger& ledger, Time now, std::optional<std::uint32_t> owner);
    /// The lowest that no producer that stays has.
    [[nodiscard]] std::uint32_t free_rank() const;

    void note_delivery(Worker& worker, const BandLedger::Attempt& attempt, Time now);
    /// From Compute to Expelled, or 0 before the first band.
    [[nodiscard]] Time usual() const { return usual_; }

private:
    Time usual_{};
};

}  // namespace pressfeed::control
