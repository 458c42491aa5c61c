#include "control/scheduler/crew.h"

#include <algorithm>

namespace pressfeed::control {
namespace {

bool trusted(const Crew::Worker& worker, Crew::Time now) {
    return worker.loaded && !worker.silent && now >= worker.benched_until;
}

}  // namespace

std::size_t Crew::answering() const {
    return std::ranges::count_if(workers, [](const auto& entry) { return !entry.second.silent; });
}

bool Crew::all_loaded() const {
    return std::ranges::all_of(workers,
                               [](const auto& entry) { return entry.second.loaded || entry.second.silent; });
}

bool Crew::has_stand_in(const std::string& name, Time now) const {
    return std::ranges::any_of(
        workers, [&](const auto& entry) { return entry.first != name && trusted(entry.second, now); });
}

std::uint32_t Crew::free_rank() const {
    std::uint32_t rank = 0;
    while (std::ranges::any_of(
        workers, [&](const auto& entry) { return entry.second.rank == rank && !entry.second.silent; }))
        ++rank;
    return rank;
}

const std::string* Crew::choose(const BandLedger& ledger, Time now,
                                std::optional<std::uint32_t> owner) const {
    for (const auto& [name, worker] : workers) {
        if (worker.rank == owner && trusted(worker, now) && worker.bad_deliveries == 0)
            return ledger.attempts_of(name) < worker.depth ? &name : nullptr;
    }
    const bool anyone_trusted = has_stand_in({}, now);
    const std::string* chosen = nullptr;
    std::pair<std::int64_t, std::uint32_t> best;  // Fewest failures, and then most room.
    for (const auto& [name, worker] : workers) {
        const std::uint32_t open = ledger.attempts_of(name);
        if (open >= worker.depth || !worker.loaded || worker.silent ||
            (anyone_trusted && !trusted(worker, now)))
            continue;
        const std::pair<std::int64_t, std::uint32_t> rank{-std::int64_t{worker.bad_deliveries},
                                                          worker.depth - open};
        if (chosen != nullptr && rank <= best) continue;
        best = rank;
        chosen = &name;
    }
    return chosen;
}

// First bands are slow: files are opened and links come up.
Crew::Time Crew::patience(Time least) const {
    return usual_ == Time() ? std::chrono::seconds(2) : std::max(least, 8 * usual_);
}

}  // namespace pressfeed::control
