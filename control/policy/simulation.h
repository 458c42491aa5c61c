#pragma once
#include "control/policy/policy.h"

namespace pressfeed::control {

struct Workload {
    std::vector<Task> tasks;
    std::vector<std::string> units;  // Their names.
    std::vector<double> busy_until;  // Of each unit at the start, or empty.
    /// For each task, what it really takes on each unit. If empty, the forecasts are right.
    std::vector<std::vector<double>> actual;
};

struct Outcome {
    struct Run {
        std::size_t unit = 0;
        double start = HUGE_VAL;
        double end = HUGE_VAL;
    };

    const Policy* policy = nullptr;
    std::vector<Run> runs;  // Of each task.
    std::vector<std::uint64_t> late;
    double makespan = 0;
    double mean_wait = 0;
    double longest_wait = 0;
};

Outcome simulate(const Policy& policy, const Workload& workload);

/// The large workload of the thesis. Each forecast is wrong by up to `error`, a share, either way.
Workload random_workload(std::uint32_t tasks, std::uint32_t units, std::uint32_t seed, double error);

}  // namespace pressfeed::control
