#include <fmt/core.h>

#include <filesystem>

#include "control/cli/planning_commands.h"
#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "control/planning/gantt.h"
#include "control/planning/task_file.h"
#include "control/protocol/account.h"
#include "io/file/staging_folder.h"
#include "io/thread/threads.h"

namespace pressfeed::control {
namespace {

Json json_of(const Outcome& outcome) {
    return {{"policy", outcome.policy->name},
            {"tasks", outcome.runs.size()},
            {"met", outcome.runs.size() - outcome.late.size()},
            {"late", outcome.late},
            {"makespan", outcome.makespan},
            {"mean_wait", outcome.mean_wait},
            {"longest_wait", outcome.longest_wait}};
}

std::string comparison(const std::vector<Outcome>& outcomes) {
    std::vector<Row> rows{{"POLICY", "MET", "LATE", "MAKESPAN", "MEAN WAIT", "LONGEST WAIT"}};
    for (const Outcome& outcome : outcomes) {
        rows.push_back({outcome.policy->name, std::to_string(outcome.runs.size() - outcome.late.size()),
                        std::to_string(outcome.late.size()), fmt::format("{:g}", outcome.makespan),
                        fmt::format("{:.1f}", outcome.mean_wait),
                        fmt::format("{:.1f}", outcome.longest_wait)});
    }
    return table_of(std::move(rows));
}

void write_chart(const std::filesystem::path& path, const std::string& svg) {
    io::StagingFolder staging(path.parent_path());
    io::Descriptor file = staging.create(path.filename(), 0);
    io::write_all(file.get(), {reinterpret_cast<const std::uint8_t*>(svg.data()), svg.size()}, path.native());
    file.close(path.native());
    staging.commit();
}

}  // namespace

int run_simulate(const SimulateRequest& request) {
    if (request.tasks.empty() == (request.jobs == 0))
        throw UsageError("give a task file or --random, and not both");
    if (!request.tasks.empty() && request.error > 0) throw UsageError("--error needs --random");
    const Workload workload = request.tasks.empty()
                                  ? random_workload(request.jobs, request.units, request.seed, request.error)
                                  : read_task_file(request.tasks);
    std::vector<Outcome> outcomes(request.policies.empty() ? policies().size() : request.policies.size());
    io::parallel_for(outcomes.size(), [&](std::size_t i) {
        outcomes[i] = simulate(policies()[request.policies.empty() ? i : request.policies[i]], workload);
    });
    if (!request.gantt.empty()) write_chart(request.gantt, draw_gantt(workload, outcomes));
    if (!request.json) return output(comparison(outcomes)), 0;
    Json json = json_of(outcomes[0]);
    for (std::size_t i = 0; i < outcomes.size() && outcomes.size() > 1; ++i)
        json["policies"].push_back(json_of(outcomes[i]));
    output(to_text(json));
    return 0;
}

}  // namespace pressfeed::control
