#pragma once
#include "control/cli/job_plan.h"
#include "control/cli/report.h"
#include "control/node/embedded_cluster.h"

namespace pressfeed::control {

/// Which cluster a job goes to: a long-running one if there is a `scheduler`, and otherwise the command's
/// own.
struct Destination {
    ClusterOptions own;
    std::string scheduler;
    std::vector<std::string> legs;  // Each "NAME" or "NAME:INK,INK".
    bool detach = false;
};

/// Is given the consumer's printer, if it has one.
using JobPlanner = std::function<PlannedJob(const std::optional<LoadedPrinter>&)>;

/// Plans a job and runs it. Whatever goes wrong with it is in the report.
Report submit_job(Destination to, const PrinterRequest& choices, const JobPlanner& plan);

}  // namespace pressfeed::control
