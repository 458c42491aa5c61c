// The six policies of R. Nemetz's thesis (PUCRS, 2011), and the list of all.
#include "control/policy/policy.h"

namespace pressfeed::control {
namespace {

using Found = std::optional<std::size_t>;

double by_arrival(const Task& task) { return task.arrival; }
// The thesis ranks by the time that a job was allowed, not by the time that it has left.
double by_time_allowed(const Task& task) { return task.allowed; }
double by_deadline(const Task& task) { return task.deadline(); }

/// The first unit that passes the test, unless a later one is `better` for the task.
template <typename Test, typename Better>
Found find_unit(const Task& task, Test test, Better better) {
    Found found;
    for (std::size_t unit = 0; unit < task.seconds.size(); ++unit) {
        if (test(unit) && (!found || better(task.seconds[unit], task.seconds[*found]))) found = unit;
    }
    return found;
}

Found first_open(const Shop& shop, const Task& task) {
    return find_unit(
        task, [&](std::size_t unit) { return shop.takes(task, unit); }, [](double, double) { return false; });
}

Found fastest_open(const Shop& shop, const Task& task) {
    return find_unit(
        task, [&](std::size_t unit) { return shop.takes(task, unit); }, std::less());
}

Found slowest_in_time(const Shop& shop, const Task& task) {
    const auto will_do = [&](std::size_t unit) { return shop.takes(task, unit) && shop.in_time(task, unit); };
    const Found slowest = std::isfinite(task.allowed) ? find_unit(task, will_do, std::greater()) : Found();
    return slowest ? slowest : fastest_open(shop, task);
}

/// The first task in the queue that `Place` finds a unit for.
template <Found (*Place)(const Shop&, const Task&)>
std::optional<Choice> in_order(const Shop& shop) {
    for (const Task* task : shop.queue) {
        if (const Found unit = Place(shop, *task)) return Choice{task, *unit};
    }
    return std::nullopt;
}

std::optional<Choice> look_ahead(const Shop& shop) {
    std::vector<bool> awaited(shop.units.size());
    for (const Task* task : shop.queue) {
        const auto can_wait = [&](std::size_t unit) {
            return std::isfinite(task->allowed) && !shop.units[unit].open && !awaited[unit] &&
                   shop.in_time(*task, unit);
        };
        if (const Found busy = find_unit(*task, can_wait, std::greater())) {
            awaited[*busy] = true;
        } else if (const Found unit = slowest_in_time(shop, *task)) {
            return Choice{task, *unit};
        }
    }
    return std::nullopt;
}

std::optional<Choice> forced(const Shop& shop) {
    for (std::size_t unit = 0; unit < shop.units.size(); ++unit) {
        if (!shop.units[unit].open) continue;
        auto task =
            std::ranges::find_if(shop.queue, [&](const Task* any) { return shop.in_time(*any, unit); });
        if (task == shop.queue.end())
            task = std::ranges::find_if(shop.queue, [&](const Task* any) { return shop.takes(*any, unit); });
        if (task != shop.queue.end()) return Choice{*task, unit};
    }
    return std::nullopt;
}

}  // namespace

const std::vector<Policy>& policies() {
    static const std::vector<Policy> all{{by_deadline, choose_automatically, "auto"},
                                         {by_arrival, in_order<first_open>, "fifo"},
                                         {by_time_allowed, in_order<first_open>, "edf"},
                                         {by_time_allowed, in_order<fastest_open>, "greedy"},
                                         {by_time_allowed, in_order<slowest_in_time>, "committed"},
                                         {by_time_allowed, look_ahead, "lookahead"},
                                         {by_time_allowed, forced, "forced"}};
    return all;
}

std::vector<std::string> policy_names() {
    std::vector<std::string> names(policies().size());
    std::ranges::transform(policies(), names.begin(), &Policy::name);
    return names;
}

}  // namespace pressfeed::control
