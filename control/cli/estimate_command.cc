#include <fmt/core.h>

#include <future>

#include "control/cli/planning_commands.h"
#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "control/node/host_facts.h"
#include "control/protocol/account.h"
#include "control/protocol/job.h"
#include "control/scheduler/scheduler.h"

namespace pressfeed::control {
namespace {

// To load the program, to sample the colour grid and to end, on the standard processor.
constexpr double kCommandWork = 0.038;

/// Asks a scheduler that knows this host as one producer and one consumer.
wire::Forecast forecast_here(wire::Job job, const wire::Host& host, const ClusterOptions& own) {
    Scheduler scheduler(1);
    std::vector<Command> said;
    wire::Message message;
    wire::Register& facts = *message.mutable_register_node();
    *facts.mutable_about() = host;
    facts.set_machine(1);
    facts.set_threads(own.threads > 0 ? own.threads * std::max(own.producers, 1U) : host.processors());
    facts.set_capacity(capacity_of(facts));
    scheduler.step({}, "this host", message, said);
    facts.set_consumer(true);
    facts.set_stores(job.format() != wire::Job::NONE);
    scheduler.step({}, "consumer", message, said);
    job.set_queued(true);
    job.add_legs()->set_consumer("consumer");
    *message.mutable_estimate()->mutable_job() = std::move(job);
    scheduler.step({}, "client", message, said);
    return said.back().message.answer().forecast();
}

std::string estimate_json(const wire::Job& job, const wire::Forecast& forecast) {
    Json json{{"seconds", forecast.seconds()},
              {"bytes", layout_of(job).total_bytes()},
              {"pages", job.pages_size()}};
    if (job.rate() > 0)
        json.update({{"rate", job.rate()},
                     {"holds_rate", forecast.refusal().empty()},
                     {"spooled", forecast.spooled()}});
    if (!forecast.refusal().empty()) json["reason"] = forecast.refusal();
    if (forecast.has_producers())
        json["producers"] = forecast.producers() == 0 ? Json() : Json(forecast.producers());
    if (job.queued())
        json["seconds_on"] = std::map(forecast.seconds_on().begin(), forecast.seconds_on().end());
    return to_text(json);
}

std::vector<std::string> estimate_lines(const wire::Job& job, const wire::Forecast& forecast) {
    const auto bytes = static_cast<double>(layout_of(job).total_bytes());
    std::vector lines{fmt::format("{} page(s), {}, in about {} unpaced", job.pages_size(),
                                  format_bytes(bytes), format_seconds(forecast.seconds()))};
    for (const auto& [producer, seconds] :
         std::map(forecast.seconds_on().begin(), forecast.seconds_on().end())) {
        if (job.queued())
            lines.push_back(fmt::format("  {} alone: {}", printable(producer), format_seconds(seconds)));
    }
    if (job.rate() > 0) {
        lines.push_back(!forecast.refusal().empty()
                            ? fmt::format("it cannot hold {}/s: {}", format_bytes(job.rate()),
                                          printable(forecast.refusal()))
                            : fmt::format("it can hold {}/s{}, and then takes {}", format_bytes(job.rate()),
                                          forecast.spooled() ? " if its slow pages are spooled first" : "",
                                          format_seconds(bytes / job.rate())));
    }
    if (forecast.has_producers()) {
        const std::string deadline = format_seconds(job.deadline_seconds());
        lines.push_back(
            forecast.producers() == 0
                ? fmt::format("no number of such producers does it in {}: its rate, one thread or one link "
                              "is the limit",
                              deadline)
                : fmt::format("it takes {} such producer(s) to do it in {}", forecast.producers(), deadline));
    }
    return lines;
}

}  // namespace

int run_estimate(const PrintRequest& request, const Destination& to, bool json) {
    if (std::ranges::count(request.files, "-") > 0)
        throw UsageError("a stream cannot be estimated without being used up");
    const JobPlanner plan = [&](const Press& press) { return plan_job(request, press); };
    std::future<wire::Host> host =
        std::async(to.scheduler.empty() ? std::launch::async : std::launch::deferred, measure_host);
    const auto start = dataplane::Clock::now();
    Submitter submitter(to);
    const PlannedJob planned =
        to.scheduler.empty() ? plan({}) : submitter.plan_for_cluster(request.printer, plan);
    const std::chrono::duration<double> planning = dataplane::Clock::now() - start;
    for (const std::string& warning : planned.warnings) tell("warning: " + warning);
    wire::Forecast forecast;
    if (to.scheduler.empty()) {
        const wire::Host here = host.get();
        forecast = forecast_here(planned.job, here, to.own);
        forecast.set_seconds(forecast.seconds() + kCommandWork / speed_of(here));
    } else {
        forecast = submitter.ask_forecast(planned.job);
    }
    forecast.set_seconds(forecast.seconds() + planning.count());
    for (const std::string& line :
         json ? std::vector{estimate_json(planned.job, forecast)} : estimate_lines(planned.job, forecast))
        output(line);
    return 0;
}

}  // namespace pressfeed::control
