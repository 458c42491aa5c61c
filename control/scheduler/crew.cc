#include "control/scheduler/crew.h"

#include <algorithm>

namespace pressfeed::control {
namespace {

bool trusted(const Crew::Worker& worker, Time now) {
    return worker.loaded && !worker.node->silent && now >= worker.benched_until;
}

}  // namespace

std::size_t Crew::answering() const {
    return std::ranges::count_if(workers, [](const auto& entry) { return !entry.second.node->silent; });
}

bool Crew::all_loaded() const {
    return std::ranges::all_of(workers, [](const auto& entry) {
        return entry.second.loaded || entry.second.spare || !entry.second.stays();
    });
}

bool Crew::has_stand_in(const std::string& name, Time now) const {
    return std::ranges::any_of(
        workers, [&](const auto& entry) { return entry.first != name && trusted(entry.second, now); });
}

bool Crew::relieved(const Worker& worker, Time now) const {
    return (worker.leaving || worker.node->draining) && all_loaded() &&
           std::ranges::any_of(workers, [&](const auto& entry) {
               return entry.second.stays() && trusted(entry.second, now);
           });
}

std::uint32_t Crew::free_rank() const {
    std::uint32_t rank = 0;
    while (std::ranges::any_of(
        workers, [&](const auto& entry) { return entry.second.rank == rank && entry.second.stays(); }))
        ++rank;
    return rank;
}

Crew::Worker* Crew::choose(const BandLedger& ledger, Time now, std::optional<std::uint32_t> owner) {
    const bool anyone_trusted = has_stand_in({}, now);
    const bool spares_wanted =
        ledger.retries_next() ||
        std::ranges::any_of(workers,
                            [&](const auto& entry) {
                                return !entry.second.spare && !trusted(entry.second, now) &&
                                       entry.second.loaded;
                            }) ||
        std::ranges::none_of(
            workers, [&](const auto& entry) { return !entry.second.spare && trusted(entry.second, now); });
    Worker* chosen = nullptr;
    std::tuple<std::uint32_t, Time, std::uint32_t> best;  // Fewest failures, soonest done, and fewest bands.
    Time quickest = Time::max();
    for (auto& [name, worker] : workers) {
        if (!worker.loaded || worker.node->silent || (anyone_trusted && !trusted(worker, now)) ||
            (worker.spare && !spares_wanted) || relieved(worker, now))
            continue;
        const std::uint32_t open = ledger.attempts_of(name);
        if (worker.rank == owner && worker.bad_deliveries == 0 && !ledger.retries_next())
            return open < worker.depth ? &worker : nullptr;
        if (worker.pace > Time()) quickest = std::min(quickest, worker.pace);
        const std::tuple rank(worker.bad_deliveries, (open + 1) * worker.pace, open);
        if (open >= worker.depth || (chosen != nullptr && rank >= best)) continue;
        best = rank;
        chosen = &worker;
    }
    // The quickest would fill the whole ring before this one had delivered, and the stream would then stand
    // still.
    const bool would_stall = chosen != nullptr && quickest < chosen->pace &&
                             std::get<Time>(best) > quickest * (ledger.depth() + 1);
    return would_stall ? nullptr : chosen;
}

void Crew::note_delivery(Worker& worker, const BandLedger::Attempt& attempt, Time now) {
    const auto blend = [](Time& mean, Time sample) {
        mean = mean == Time() ? sample : mean + (sample - mean) / 8;
    };
    blend(worker.pace, now - std::max(attempt.started, std::exchange(worker.delivered, now)));
    if (!attempt.doubted) blend(usual_, now - attempt.started);
}

}  // namespace pressfeed::control
