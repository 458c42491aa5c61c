#include "control/planning/finish_times.h"

#include <list>
#include <set>

#include "control/policy/simulation.h"
#include "control/scheduler/node.h"

namespace pressfeed::control {
namespace {

/// Consumers that pools link, and their waiting jobs.
struct Group {
    std::set<std::string> consumers;
    std::vector<const wire::JobStatus*> jobs;
};

void add_to(std::list<Group>& groups, const wire::JobStatus& job) {
    Group* joined = nullptr;
    for (auto group = groups.begin(); group != groups.end();) {
        const bool linked = std::any_of(job.seconds_on().begin(), job.seconds_on().end(),
                                        [&](const auto& on) { return group->consumers.contains(on.first); });
        if (!linked || joined == nullptr) {
            joined = linked ? &*group : joined;
            ++group;
            continue;
        }
        joined->consumers.merge(group->consumers);
        joined->jobs.insert(joined->jobs.end(), group->jobs.begin(), group->jobs.end());
        group = groups.erase(group);
    }
    if (joined == nullptr) joined = &groups.emplace_back();
    for (const auto& on : job.seconds_on()) joined->consumers.insert(on.first);
    joined->jobs.push_back(&job);
}

}  // namespace

std::map<std::uint32_t, double> finish_times(const wire::Answer& status) {
    std::map<std::uint32_t, double> times;
    std::map<std::string, double> busy_until;
    for (const bool printing : {true, false}) {
        for (const wire::JobStatus& job : status.jobs()) {
            if (!job.has_seconds_left() || (job.state() == "printing") != printing || job.state() == "held")
                continue;
            double& time = times[job.number()];
            for (const wire::LegStatus& leg : job.legs())
                time = std::max(time, busy_until[leg.consumer()] + job.seconds_left());
            for (const wire::LegStatus& leg : job.legs()) busy_until[leg.consumer()] = time;
        }
    }
    std::list<Group> groups;
    for (const wire::JobStatus& job : status.jobs()) {
        if (!job.seconds_on().empty() && job.state() != "held" && job.waits_for().empty())
            add_to(groups, job);
    }
    const auto policy = std::ranges::find(policies(), status.policy(),
                                          [](const Policy& any) { return std::string_view(any.name); });
    for (const Group& group : groups) {
        Workload workload{{}, {group.consumers.begin(), group.consumers.end()}};
        for (const std::string& unit : workload.units) workload.busy_until.push_back(busy_until[unit]);
        for (const wire::JobStatus* job : group.jobs) {
            Task& task =
                workload.tasks.emplace_back(Task{job->number(), job->arrival() - status.now(),
                                                 or_endless(job->deadline_seconds()), job->priority()});
            for (const std::string& unit : workload.units)
                task.seconds.push_back(job->seconds_on().contains(unit) ? job->seconds_on().at(unit)
                                                                        : HUGE_VAL);
        }
        const Outcome outcome = simulate(policy == policies().end() ? policies().front() : *policy, workload);
        for (std::size_t i = 0; i < group.jobs.size(); ++i)
            times[group.jobs[i]->number()] = outcome.runs[i].end;
    }
    std::erase_if(times, [](const auto& entry) { return !std::isfinite(entry.second); });
    return times;
}

}  // namespace pressfeed::control
