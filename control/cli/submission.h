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

/// Runs jobs in order, over one connection if there is a scheduler. Whatever goes wrong with a job is in its
/// report.
class Submitter {
public:
    explicit Submitter(Destination to);
    Submitter(const Submitter&) = delete;
    Submitter& operator=(const Submitter&) = delete;
    ~Submitter();

    /// Plans a job and sends it.
    void start(const PrinterRequest& choices, const JobPlanner& plan);
    /// Waits for the oldest job's report. Empty if there is none or, unless it is to wait for `all`, once the
    /// next job should be started: a press must have it before the last one ends. After a failure, the rest
    /// are cancelled.
    std::optional<Report> next_report(bool all);
    /// Both, for one job.
    Report submit(const PrinterRequest& choices, const JobPlanner& plan);

    /// These two need a scheduler.
    PlannedJob plan_for_cluster(const PrinterRequest& choices, const JobPlanner& plan);
    wire::Forecast ask_forecast(const wire::Job& job);

private:
    struct Flight;

    void run_on_own_cluster(Flight& flight);
    void send_to_scheduler(Flight& flight);
    Report land(Flight& flight);

    Destination to_;
    double processor_seconds_ = 0;  // As of the last report.
    std::optional<std::string> warning_;
    std::optional<Connection> connection_;
    std::optional<Client> client_;
    std::optional<io::Interrupts> interrupts_;
    std::list<Flight> flights_;
};

}  // namespace pressfeed::control
