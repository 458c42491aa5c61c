// How many machines a shop needs, from a plan file.
#include "control/cli/option_groups.h"
#include "control/cli/planning_commands.h"
#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "control/node/host_facts.h"
#include "control/planning/queueing.h"
#include "control/printer/document.h"
#include "control/protocol/account.h"
#include "control/scheduler/forecaster.h"
#include "io/error.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

/// The mix's average job, and the producer that it was timed on.
struct Service {
    double work = 0;  // In seconds of one of that producer's processors.
    double bytes = 0;
    double start_seconds = 0.005;
    Renderer producer;
};

struct PrinterKind {
    std::uint32_t count = 1;
    double rate = 0;
    double pause = 0;
};

template <typename Parse>
double quantity(const Value& table, const char* key, Parse parse, double preset) {
    const Value* value = table.find(key);
    return value == nullptr ? preset : value->explain([&] { return parse(value->text()); });
}

std::vector<Value> tables_called(const Value& file, const std::string& key) {
    const Value* found = file.find(key) != nullptr ? file.find(key) : file.find(key + "s");
    if (found == nullptr) file.expected(fmt::format("at least one [[{}]]", key));
    return found->items();
}

/// A job's keys are the options of `print`.
PrintRequest request_of(const Value& job) {
    PrintRequest request;
    TurnChoice turn;
    Options options;
    add_printer_options(options, request.printer);
    add_sheet_options(options, request);
    add_turn_options(options, "--rotate", turn);
    add_spool_options(options, request.job);
    for (const Value& entry : job.entries()) {
        const std::string key = io::folded(entry.key);
        if (key == "share" || key == "name") continue;
        const auto option = std::ranges::find(
            options.all(), key, [](const Options::Option& any) { return io::folded(any.name); });
        if (key != "file" && option == options.all().end())
            entry.expected("file, share, name, or an option of print");
        for (const Value& item : entry.items()) {
            const std::string text =
                key == "file" || option->kind.starts_with("FILE") ? item.path() : item.text();
            if (key == "file") request.files.push_back(text);
            if (key != "file" && (option->count != Count::flag || item.flag()))
                item.explain([&] { option->take(text); });
        }
    }
    if (request.files.empty()) job.expected("a file");
    request.job.set_turn(turn.turn().number());
    request.job.set_reaction_seconds(0.2);
    return request;
}

Service measure_here(const Value& file) {
    const std::vector<Value> jobs = tables_called(file, "job");
    std::vector<PrintRequest> requests(jobs.size());
    std::ranges::transform(jobs, requests.begin(), request_of);
    const wire::Host host = measure_host();
    Service service{.producer = {speed_of(host), static_cast<double>(host.processors())}};
    Submitter submitter({{.processes = true}});  // As in a cluster, bands are then checksummed.
    service.start_seconds = 0;
    double shares = 0;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        std::vector<Report> runs;
        for (double seconds = 0; runs.size() < 5 && seconds < 3;) {
            const Report report = submitter.submit({}, [&](const Press&) { return plan_job(requests[i]); });
            if (!report.result.error().empty()) jobs[i].refuse(report.result.error());
            runs.push_back(report);
            seconds += report.seconds;
        }
        std::ranges::sort(runs, {}, [](const Report& run) { return run.result.work(); });
        const Report& usual = runs[(runs.size() - 1) / 2];
        const Value* given = jobs[i].find("share");
        const double share = given == nullptr ? 1 : given->share(0.001, 1e9) * 100;
        service.work += share * usual.result.work();
        service.start_seconds += share * usual.first_band_seconds;
        service.bytes += share * static_cast<double>(usual.result.bytes());
        shares += share;
    }
    service.work /= shares;
    service.bytes /= shares;
    service.start_seconds /= shares;
    return service;
}

Service from_history(const Access& cluster) {
    const wire::Answer status = ask_status(cluster);
    Service service;
    std::vector<Renderer> producers;
    for (const wire::NodeStatus& node : status.nodes()) {
        if (!node.facts().consumer()) producers.push_back(renderer_of(node.facts()));
    }
    std::ranges::sort(producers, {}, [](const Renderer& any) { return any.speed * any.processors; });
    if (!producers.empty()) service.producer = producers[producers.size() / 2];
    const auto done = static_cast<double>(std::count_if(
        status.jobs().begin(), status.jobs().end(), [](const auto& job) { return job.state() == "done"; }));
    if (done == 0)
        io::fail("the cluster has finished no job yet; leave out --scheduler to time the plan's jobs here");
    for (const wire::JobStatus& job : status.jobs()) {
        if (job.state() != "done") continue;
        service.work += job.work() / service.producer.speed / done;
        service.bytes += static_cast<double>(job.bytes()) / done;
    }
    return service;
}

std::vector<PrinterKind> printers_of(const Value& file) {
    std::vector<PrinterKind> kinds;
    std::uint32_t count = 0;
    for (const Value& printer : tables_called(file, "printer")) {
        printer.allow_only({"name", "count", "rate", "pause"});
        const Value* given = printer.find("count");
        kinds.push_back({given == nullptr ? 1 : given->count(1, 10'000),
                         quantity(printer, "rate", rate_of, 0), quantity(printer, "pause", wait_of, 0)});
        if ((count += kinds.back().count) > 10'000) printer.refuse("a plan has at most 10,000 printers");
    }
    return kinds;
}

/// Printers of all kinds become one kind that asks for jobs as often. `least` becomes what holds all their
/// rates.
Load load_of(const std::vector<PrinterKind>& printers, const Service& service, double link, double latency,
             Machines& least) {
    Load load{0,
              0,
              service.start_seconds,
              {service.work / service.producer.processors / kEfficiency, service.bytes / link,
               reading_work(service.bytes, false) / service.producer.speed / service.producer.processors}};
    double asks = 0;
    double paced = 0;  // Jobs a second, while all are printing.
    for (const PrinterKind& kind : printers) {
        load.printers += kind.count;
        asks += kind.count / (latency + kind.pause + (kind.rate > 0 ? service.bytes / kind.rate : 0));
        paced += kind.count * kind.rate / service.bytes;
    }
    load.think_seconds = std::max(0.0, load.printers / asks - latency);
    for (std::size_t tier = 0; tier < least.size(); ++tier)
        least[tier] = static_cast<std::uint32_t>(
            std::clamp(std::ceil(paced * load.service[tier] / (tier == 1 ? 1 : kRenderingShare)), 1.0, 1e9));
    return load;
}

std::string account_of(const Load& load, const Machines& machines, const Machines& least, bool json) {
    Performance result = analyse(load, machines);
    if (machines == least && std::ranges::max(least) > 1)
        result.bottleneck = std::ranges::max_element(least) - least.begin();
    Json report{{"latency", result.latency},
                {"jobs_per_second", result.jobs_per_second},
                {"bottleneck", Load::kTiers.at(result.bottleneck)}};
    std::vector<Row> rows{{"TIER", "NEEDED", "FOR THE RATES ALONE", "A JOB ON ONE", "BUSY"}};
    for (std::size_t tier = 0; tier < machines.size(); ++tier) {
        report[Load::kTiers.at(tier)] = machines[tier];
        report["service_seconds"][Load::kTiers.at(tier)] = load.service[tier];
        report["busy"][Load::kTiers.at(tier)] = result.busy[tier];
        rows.push_back({Load::kTiers.at(tier), std::to_string(machines[tier]), std::to_string(least[tier]),
                        fmt::format("{:.3g} s", load.service[tier]),
                        fmt::format("{:.0f}%", 100 * result.busy[tier])});
    }
    return json ? to_text(report)
                : fmt::format(
                      "{}\n\nA job then takes {} on average, at {:.0f} jobs an hour. The {} are the "
                      "bottleneck.",
                      table_of(std::move(rows)), format_seconds(result.latency),
                      3600 * result.jobs_per_second, Load::kTiers.at(result.bottleneck));
}

}  // namespace

int run_plan(const std::string& path, const Access& cluster, bool json) {
    const Value file = Value::parse_file(path);
    file.allow_only({"version", "latency", "link", "processors", "printer", "printers", "job", "jobs"});
    if (const Value* version = file.find("version"); version != nullptr && version->count(1, 1000) != 1)
        version->refuse("this file is for a later release of pressfeed");
    const double latency = quantity(file, "latency", wait_of, 0);
    if (latency == 0) file.expected("a line such as latency = \"30s\", before the first table");
    const double link = quantity(file, "link", rate_of, 1.25e9);
    const std::vector<PrinterKind> printers = printers_of(file);
    const std::uint32_t processors =
        file.find("processors") == nullptr ? 0 : file.find("processors")->count(1, 4096);
    Service service = cluster.scheduler.empty() ? measure_here(file) : from_history(cluster);
    if (processors > 0) service.producer.processors = processors;
    Machines least{};
    const Load load = load_of(printers, service, link, latency, least);
    const std::optional<Machines> machines = fewest_machines(load, latency, least);
    if (!machines)
        io::fail("{}: not even 1,000 machines in each tier give a latency of {:g} s", path, latency);
    output(account_of(load, *machines, least, json));
    return 0;
}

}  // namespace pressfeed::control
