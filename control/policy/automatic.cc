// The policy `auto`. It plans every unit's deadlines as Moore and Hodgson plan one machine's: in order of
// deadline, and where a job does not fit, the longest gives way. So under overload it drops the jobs that
// cost most, where earliest-deadline-first makes all of them late.
#include <span>

#include "control/policy/policy.h"

namespace pressfeed::control {
namespace {

using Tasks = std::span<const Task* const>;

// Deadlines further down the queue hardly change what goes first, and would make a long queue's cost
// quadratic.
constexpr std::size_t kHorizon = 1024;
// A job is starving once it has waited, past its deadline if it has one, so many times its own length or so
// many seconds. One in so many of a unit's jobs is then the oldest of those, so none waits for ever, and yet
// they cannot crowd out all the rest.
constexpr double kStarvingStretch = 500;
constexpr double kStarvingSeconds = 24 * 3600;
constexpr std::uint64_t kFairTurn = 8;

std::size_t fastest_unit(const Task& task) {
    return std::ranges::min_element(task.seconds) - task.seconds.begin();
}

/// What each unit is to do for the tasks of one priority that can still be in time.
class Plan {
public:
    Plan(const Shop& shop, Tasks tasks, std::vector<double>& ends)
        : shop_(shop), tasks_(tasks), ends_(ends), planned_(ends.size()) {
        for (std::size_t place = 0; place < tasks.size(); ++place) add(place);
    }

    /// The earliest deadline that is planned for an open unit. `plain`, which has none, goes instead if it
    /// has waited longer and would make nothing late, even if it took twice its forecast.
    [[nodiscard]] std::optional<Choice> first(const Task* plain) const {
        for (std::size_t unit = 0; unit < planned_.size(); ++unit) {
            if (!shop_.units[unit].open || planned_[unit].empty()) continue;
            const Task* task = tasks_[std::ranges::min(planned_[unit], {}, &Entry::second).second];
            const bool yields =
                plain != nullptr && plain->arrival < task->arrival && 2 * plain->seconds[unit] <= slack(unit);
            return Choice{yields ? plain : task, unit};
        }
        return std::nullopt;
    }

    /// Of the tasks that an open unit would finish before their own is free, the one that it slows least.
    [[nodiscard]] std::optional<Choice> share_out() const {
        std::optional<Choice> best;
        double least = HUGE_VAL;
        for (std::size_t unit = 0; unit < planned_.size(); ++unit) {
            for (std::size_t own = 0; own < planned_.size() && shop_.units[unit].open; ++own) {
                for (const auto& [seconds, place] : planned_[own]) {
                    const Task& task = *tasks_[place];
                    if (task.seconds[unit] >= least * seconds ||
                        shop_.finish(task, unit) > std::min(task.deadline(), ends_[own]))
                        continue;
                    least = task.seconds[unit] / seconds;
                    best = {&task, unit};
                }
            }
        }
        return best;
    }

    [[nodiscard]] const std::vector<const Task*>& dropped() const { return dropped_; }

private:
    using Entry = std::pair<double, std::size_t>;  // Its seconds, and its place in the queue.

    void add(std::size_t place) {
        const Task& task = *tasks_[place];
        std::optional<std::size_t> fits;
        std::optional<std::size_t> displaces;
        double most_gain = 0;
        for (std::size_t unit = 0; unit < ends_.size(); ++unit) {
            const double seconds = task.seconds[unit];
            if (ends_[unit] + seconds <= task.deadline()) {
                if (!fits || std::pair(seconds, ends_[unit]) < std::pair(task.seconds[*fits], ends_[*fits]))
                    fits = unit;
            } else if (const double gain =
                           planned_[unit].empty() ? 0 : planned_[unit].front().first - seconds;
                       gain > most_gain) {
                std::tie(displaces, most_gain) = std::pair(unit, gain);
            }
        }
        if (!fits && !displaces) return dropped_.push_back(&task);
        const std::size_t unit = fits ? *fits : *displaces;
        std::vector<Entry>& heap = planned_[unit];
        if (!fits) {
            std::ranges::pop_heap(heap);
            ends_[unit] -= heap.back().first;
            dropped_.push_back(tasks_[heap.back().second]);
            heap.pop_back();
        }
        ends_[unit] += heap.emplace_back(task.seconds[unit], place).first;
        std::ranges::push_heap(heap);
    }

    [[nodiscard]] double slack(std::size_t unit) const {
        std::vector<Entry> order = planned_[unit];
        std::ranges::sort(order, {}, &Entry::second);
        double end = shop_.units[unit].free_at;
        double least = HUGE_VAL;
        for (const auto& [seconds, place] : order)
            least = std::min(least, tasks_[place]->deadline() - (end += seconds));
        return least;
    }

    const Shop& shop_;
    Tasks tasks_;
    std::vector<double>& ends_;
    std::vector<std::vector<Entry>> planned_;  // Each is a heap with its longest first.
    std::vector<const Task*> dropped_;
};

/// Gives each task to the unit that would finish it first, until one goes to an open unit.
std::optional<Choice> earliest_finish(const Shop& shop, Tasks tasks, std::vector<double>& ends) {
    for (const Task* task : tasks.first(std::min(tasks.size(), kHorizon))) {
        std::size_t best = 0;
        for (std::size_t unit = 1; unit < ends.size(); ++unit) {
            if (ends[unit] + task->seconds[unit] < ends[best] + task->seconds[best]) best = unit;
        }
        if (shop.takes(*task, best)) return Choice{task, best};
        if (std::isfinite(task->seconds[best])) ends[best] += task->seconds[best];
    }
    return std::nullopt;
}

std::optional<Choice> fair_turn(const Shop& shop) {
    for (std::size_t unit = 0; unit < shop.units.size(); ++unit) {
        if (!shop.units[unit].open || (shop.units[unit].given + 1) % kFairTurn != 0) continue;
        const Task* oldest = nullptr;
        for (const Task* task : shop.queue) {
            const double waited =
                shop.now - (std::isfinite(task->allowed) ? task->deadline() : task->arrival);
            if (waited >= std::min(kStarvingStretch * task->seconds[unit], kStarvingSeconds) &&
                shop.takes(*task, unit) && (oldest == nullptr || task->arrival < oldest->arrival) &&
                task->seconds[unit] == task->seconds[fastest_unit(*task)])
                oldest = task;
        }
        if (oldest != nullptr) return Choice{oldest, unit};
    }
    return std::nullopt;
}

/// Takes the first tasks, for as long as they pass the test, off `rest`.
template <typename Test>
Tasks take_while(Tasks& rest, Test test) {
    const auto count = static_cast<std::size_t>(std::ranges::partition_point(rest, test) - rest.begin());
    return std::exchange(rest, rest.subspan(count)).first(count);
}

}  // namespace

std::optional<Choice> choose_automatically(const Shop& shop) {
    std::optional<Choice> choice = fair_turn(shop);
    std::vector<double> ends(shop.units.size());
    std::ranges::transform(shop.units, ends.begin(), &Unit::free_at);
    for (Tasks rest = shop.queue; !choice && !rest.empty();) {
        Tasks plain = take_while(
            rest, [level = rest[0]->priority](const Task* task) { return task->priority == level; });
        const Tasks late = take_while(plain, [&](const Task* task) { return task->deadline() < shop.now; });
        const Tasks urgent = take_while(plain, [](const Task* task) { return std::isfinite(task->allowed); });
        Plan plan(shop, urgent.first(std::min(urgent.size(), kHorizon)), ends);
        choice = plan.first(plain.empty() ? nullptr : plain[0]);
        if (!choice) choice = plan.share_out();
        for (const Tasks others :
             {late, Tasks(plan.dropped()), urgent.subspan(std::min(urgent.size(), kHorizon)), plain}) {
            if (!choice) choice = earliest_finish(shop, others, ends);
        }
    }
    return choice;
}

}  // namespace pressfeed::control
