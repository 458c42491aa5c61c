#pragma once
#include "control/cli/submission.h"

namespace pressfeed::control {

struct SimulateRequest {
    std::string tasks;  // If empty, a random workload.
    std::uint32_t jobs = 0;
    std::uint32_t units = 0;
    std::uint32_t seed = 0;
    double error = 0;
    std::vector<int> policies;  // If empty, all.
    std::string gantt;
    bool json = false;
};

// Each returns the exit status.

int run_estimate(const PrintRequest& request, const Destination& to, bool json);
int run_simulate(const SimulateRequest& request);
/// With a scheduler in `cluster`, the jobs are those that it has finished.
int run_plan(const std::string& path, const Access& cluster, bool json);

}  // namespace pressfeed::control
