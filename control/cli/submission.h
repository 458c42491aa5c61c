#pragma once
#include "control/cli/cluster_commands.h"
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

using JobPlanner = std::function<PlannedJob(const Press&)>;

/// Runs jobs one after another, over one connection if there is a scheduler.
class Submitter {
public:
    explicit Submitter(Destination to);

    /// Plans a job and runs it. Whatever goes wrong with it is in the report.
    Report submit(const PrinterRequest& choices, const JobPlanner& plan);
    /// These two need a scheduler.
    PlannedJob plan_for_cluster(const PrinterRequest& choices, const JobPlanner& plan);
    wire::Forecast ask_forecast(const wire::Job& job);

private:
    void run_on_scheduler(const PrinterRequest& choices, const JobPlanner& plan, Report& report);

    Destination to_;
    bool first_job_ = true;
    std::optional<std::string> warning_;
    std::optional<Connection> connection_;
    std::optional<Client> client_;
};

}  // namespace pressfeed::control
