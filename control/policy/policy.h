#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace pressfeed::control {

// Which job goes next, and where. Times are in seconds. A unit takes whole jobs, one at a time: in a cluster
// it is a printer.

struct Task {
    [[nodiscard]] double deadline() const { return arrival + allowed; }

    std::uint64_t id = 0;
    double arrival = 0;
    double allowed = HUGE_VAL;    // Until its deadline.
    int priority = 0;             // Higher goes first.
    std::vector<double> seconds;  // The forecast on each unit; infinite on one that it cannot use.
};

struct Unit {
    double free_at = 0;       // By the forecast, and never in the past.
    bool open = true;         // It takes a job now. A printer opens a little early, so as to fill its ring.
    std::uint64_t given = 0;  // Jobs so far.
};

struct Shop {
    [[nodiscard]] double finish(const Task& task, std::size_t unit) const {
        return units[unit].free_at + task.seconds[unit];
    }
    [[nodiscard]] bool in_time(const Task& task, std::size_t unit) const {
        return std::isfinite(task.seconds[unit]) && finish(task, unit) <= task.deadline();
    }
    [[nodiscard]] bool takes(const Task& task, std::size_t unit) const {
        return units[unit].open && std::isfinite(task.seconds[unit]);
    }

    double now = 0;
    std::vector<Unit> units;
    std::vector<const Task*> queue;  // In the policy's order.
};

struct Choice {
    const Task* task;
    std::size_t unit;
};

/// It keeps no state: a scheduler asks it about one shop after another, and may be replaced at any time.
struct Policy {
    /// Of tasks of one priority. Ties go by arrival, and then by id.
    double (*urgency)(const Task&);
    /// A task for an open unit, or nothing for now. It is asked again until it has nothing, and at each
    /// change.
    std::optional<Choice> (*choose)(const Shop&);
    const char* name;

    [[nodiscard]] bool before(const Task& a, const Task& b) const {
        return std::tuple(b.priority, urgency(a), a.arrival, a.id) <
               std::tuple(a.priority, urgency(b), b.arrival, b.id);
    }
};

/// The default comes first.
const std::vector<Policy>& policies();
std::vector<std::string> policy_names();

std::optional<Choice> choose_automatically(const Shop& shop);

}  // namespace pressfeed::control
