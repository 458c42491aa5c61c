// The commands that look ahead.
#include "control/cli/option_groups.h"
#include "control/cli/planning_commands.h"
#include "control/cli/units.h"
#include "control/planning/task_file.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

Subcommand estimate() {
    const auto settings = std::make_shared<PrintSettings>();
    return {"",
            "estimate",
            "Forecast a job's time and size, and whether it can hold a rate",
            R"(Examples:
  pressfeed estimate poster.pdf --dpi 1200 --rate 500MiB/s
  pressfeed estimate book.pdf --scheduler 192.0.2.1:7465 --to press1 --deadline 10min)",
            print_options(*settings, "Files, as for print"),
            [settings] {
                settings->settle();
                return run_estimate(settings->request, settings->to, settings->json);
            }};
}

Subcommand plan() {
    const auto settings = std::make_shared<PrintSettings>();
    const auto job_option = std::make_shared<std::string>();  // The last that was given.
    const Options of_print =
        print_options(*settings, "A plan file; or with --deadline and print's options, files to print");
    Options options;
    for (const Options::Option& option : of_print.all()) {
        const bool of_job = option.name != "FILE" && option.name != "--json" &&
                            option.name != "--scheduler" && option.name != "--key";
        options.add(
            option.name, option.kind, option.help,
            [option, of_job, job_option](Text text) {
                if (of_job) *job_option = option.name;
                option.take(text);
            },
            option.count);
    }
    return {"",
            "plan",
            "Say how many producers, links and consumers a shop needs, or one job",
            R"(Examples:
  pressfeed plan shop.toml
  pressfeed plan shop.toml --scheduler 192.0.2.1:7465
  pressfeed plan book.pdf --dpi 1200 --deadline 1min)",
            options,
            [settings, job_option] {
                const std::vector<std::string>& files = settings->request.files;
                if (files.size() == 1 && io::folded(files[0]).ends_with(".toml")) {
                    if (!job_option->empty())
                        throw UsageError(*job_option +
                                         " does not apply to a plan file, which describes its own jobs");
                    return run_plan(files[0], {settings->to.scheduler, settings->to.own.key_file},
                                    settings->json);
                }
                if (settings->request.job.deadline_seconds() == 0)
                    throw UsageError("give one plan file, NAME.toml, or a job's files and --deadline");
                settings->settle();
                return run_estimate(settings->request, settings->to, settings->json);
            }};
}

Subcommand simulation() {
    const auto settings = std::make_shared<SimulateRequest>();
    SimulateRequest& s = *settings;
    Options options;
    options.add("TASKS", "", "Rows of id, deadline from arrival, arrival, and seconds on each unit",
                [&](Text text) { s.tasks = text; });
    options.add_choice(
        "--policy", policy_names(), "Repeat it to compare several [all]", "",
        [&](int policy) { s.policies.push_back(policy); }, Count::any);
    options.add("--random", "JOBS", "A random workload instead",
                [&](Text text) { s.jobs = parse_count(text, 1, kMaxTasks); });
    options.add("--units", "N", "Its units", "10",
                [&](Text text) { s.units = parse_count(text, 1, kMaxUnits); });
    options.add("--seed", "N", "Its seed", "1",
                [&](Text text) { s.seed = parse_count(text, 0, 4'000'000'000); });
    options.add("--error", "PERCENT", "How far its forecasts are off, at most",
                [&](Text text) { s.error = text == "0" ? 0 : share_of(text); });
    options.add("--gantt", "FILE.svg", "Draw each policy's schedule",
                [&](Text text) { s.gantt = path_ending(text, ".svg"); });
    options.add_flag("--json", "Print the first policy's result as one object, and all in its list", s.json);
    return {"",           "simulate", "Compare the scheduler's policies on a set of tasks",
            R"(Examples:
  pressfeed simulate tasks.txt --gantt tasks.svg
  pressfeed simulate --random 5000 --units 10 --policy auto --policy forced)", options,    [settings] { return run_simulate(*settings); }};
}

}  // namespace

std::vector<Subcommand> planning_subcommands() { return {estimate(), plan(), simulation()}; }

}  // namespace pressfeed::control
