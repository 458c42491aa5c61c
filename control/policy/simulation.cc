#include "control/policy/simulation.h"

#include <fmt/core.h>

#include <random>

namespace pressfeed::control {
namespace {

void sum_up(const std::vector<Task>& tasks, Outcome& outcome) {
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        const Outcome::Run& run = outcome.runs[i];
        if (run.end > tasks[i].deadline()) outcome.late.push_back(tasks[i].id);
        outcome.makespan = std::max(outcome.makespan, run.end);
        outcome.mean_wait += (run.start - tasks[i].arrival) / static_cast<double>(tasks.size());
        outcome.longest_wait = std::max(outcome.longest_wait, run.start - tasks[i].arrival);
    }
}

}  // namespace

Outcome simulate(const Policy& policy, const Workload& workload) {
    const std::vector<Task>& tasks = workload.tasks;
    std::vector<const Task*> coming(tasks.size());
    std::ranges::transform(tasks, coming.begin(), [](const Task& task) { return &task; });
    std::ranges::sort(coming, std::greater(), &Task::arrival);
    const auto before = [&](const Task* a, const Task* b) { return policy.before(*a, *b); };

    Outcome outcome{&policy, std::vector<Outcome::Run>(tasks.size())};
    std::vector<double> busy_until = workload.busy_until;
    busy_until.resize(workload.units.size());
    Shop shop{0, std::vector<Unit>(busy_until.size())};
    for (std::size_t unit = 0; unit < busy_until.size(); ++unit) shop.units[unit].free_at = busy_until[unit];
    while (std::isfinite(shop.now)) {
        for (; !coming.empty() && coming.back()->arrival <= shop.now; coming.pop_back())
            shop.queue.insert(std::ranges::upper_bound(shop.queue, coming.back(), before), coming.back());
        for (std::size_t index = 0; index < busy_until.size(); ++index) {
            Unit& unit = shop.units[index];
            unit.open = busy_until[index] <= shop.now;
            unit.free_at = unit.open ? shop.now : std::max(unit.free_at, shop.now);
        }
        while (std::ranges::any_of(shop.units, &Unit::open)) {
            const std::optional<Choice> choice = policy.choose(shop);
            if (!choice) break;
            const auto [task, unit] = *choice;
            const auto index = static_cast<std::size_t>(task - tasks.data());
            busy_until[unit] =
                shop.now + (workload.actual.empty() ? task->seconds : workload.actual[index])[unit];
            outcome.runs[index] = {unit, shop.now, busy_until[unit]};
            shop.units[unit] = {shop.finish(*task, unit), busy_until[unit] <= shop.now,
                                shop.units[unit].given + 1};
            shop.queue.erase(std::ranges::find(std::ranges::lower_bound(shop.queue, task, before),
                                               shop.queue.end(), task));
        }
        double next = coming.empty() ? HUGE_VAL : coming.back()->arrival;
        for (const double time : busy_until) next = time > shop.now ? std::min(next, time) : next;
        shop.now = next;
    }
    sum_up(tasks, outcome);
    return outcome;
}

// The generator's own output is used, because the standard's distributions differ between libraries.
Workload random_workload(std::uint32_t tasks, std::uint32_t units, std::uint32_t seed, double error) {
    std::mt19937 random(seed);
    const auto between = [&](double least, double most) {
        return least + (most - least) * static_cast<double>(random()) / 0x1p32;
    };
    Workload workload;
    for (std::uint32_t unit = 1; unit <= units; ++unit)
        workload.units.push_back(fmt::format("unit {}", unit));
    for (std::uint32_t id = 0; id < tasks; ++id) {
        Task& task = workload.tasks.emplace_back(Task{id, between(1, 5000), between(700, 50'000)});
        std::vector<double>& actual = workload.actual.emplace_back(units);
        for (double& seconds : actual) {
            seconds = between(50, 500);
            task.seconds.push_back(seconds * between(1 - error, 1 + error));
        }
    }
    return workload;
}

}  // namespace pressfeed::control
