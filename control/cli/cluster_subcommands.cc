// The commands that run and steer a long-running cluster.
#include "control/cli/option_groups.h"
#include "control/cli/units.h"
#include "control/policy/policy.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

void add_access_options(Options& options, Access& access) {
    add_scheduler_option(options, access.scheduler, " [127.0.0.1:7465]");
    add_key_option(options, access.key_file);
}

std::string destination_name(Text text) {
    if (text.find(':') != std::string::npos)
        throw UsageError("a colon would part the name from its inks in --to");
    return short_name(text);
}

void add_node_options(Options& options, NodeOptions& node, CacheOptions& cache) {
    options.add("--rack", "NAME", "Work is kept within a rack where it can be",
                [&](Text text) { node.rack = short_name(text); });
    options.add("--host", "NAME", "And within a host [its own name]",
                [&](Text text) { node.host = short_name(text); });
    options.add("--bandwidth", "RATE", "What its links carry together [as the cards say]",
                [&](Text text) { node.bandwidth = rate_of(text); });
    options.add("--cache", "DIR", "Where inputs are kept [inputs in the cache folder]",
                [&](Text text) { cache.folder = text; });
    options.add("--cache-size", "SIZE", "The most that is kept there", "20GiB",
                [&](Text text) { cache.limit = memory_of(text); });
    add_link_options(options, node.transport);
}

Subcommand scheduler() {
    const auto settings = std::make_shared<SchedulerOptions>();
    SchedulerOptions& s = *settings;
    Options options;
    options.add("--listen", "HOST:PORT", "Where nodes and clients connect", "127.0.0.1:7465",
                [&](Text text) { s.listen = parse_endpoint(text); });
    add_key_option(options, s.key_file);
    options.add("--state", "DIR", "Where accepted jobs are recorded [the user's state folder]",
                [&](Text text) { s.state = text; });
    options.add("--etcd", "URL,...", "Record them in etcd instead, and stand by while another leads",
                [&](Text text) { s.etcd = text; });
    options.add_choice("--policy", policy_names(), "Which waiting job a printer gets next", "auto",
                       [&](int policy) { s.policy = policy; });
    options.add_flag("--announce", "Answer nodes that have --scheduler auto", s.announce);
    return {"",
            "scheduler",
            "Queue jobs and share them out, until stopped",
            "Example:\n  pressfeed scheduler --listen 192.0.2.1:7465",
            options,
            [settings] { return run_scheduler(*settings); }};
}

Subcommand producer() {
    struct Settings {
        ProducerOptions node;
        Access access;
        bool opens_paths = false;
    };
    const auto settings = std::make_shared<Settings>();
    ProducerOptions& node = settings->node;
    Options options;
    add_access_options(options, settings->access);
    options.add("--name", "NAME", "What messages call it [host and process]",
                [&](Text text) { node.name = short_name(text); });
    add_threads_option(options, node.threads);
    options.add("--first-thread", "N",
                "How many threads other producers on this host have, so that all spread over its NUMA nodes",
                "0", [&](Text text) { node.first_thread = parse_count(text, 0, 4096); });
    options.add("--capacity", "RATE", "The output that it may be booked for [measured]",
                [&](Text text) { node.capacity = rate_of(text); });
    options.add_choice("--staging", {"auto", "direct", "queued"}, "How fetching and sealing are called",
                       "auto",
                       [&](int way) { node.tuning.staging = static_cast<TuningOptions::Staging>(way); });
    options.add("--in-flight", "N", "Bands of a job that it renders at once", "auto", [&](Text text) {
        node.tuning.in_flight = io::folded(text) == "auto" ? 0 : parse_count(text, 1, 768);
    });
    add_node_options(options, node, node.cache);
    add_spool_options(options, node.own);
    options.add_flag("--open-paths", "Read any file that a job names, as a command's own producers do",
                     settings->opens_paths);
    options.add("--loss", "PERCENT", "For tests: drop this share of the DPDK packets that arrive",
                [&](Text text) { node.transport.loss = share_of(text); });
    return {"",
            "producer",
            "Render bands for a scheduler; a first stop signal drains it",
            "Example:\n  pressfeed producer --scheduler 192.0.2.1:7465 --rack r1",
            options,
            [settings] {
                settings->node.serves_others = !settings->opens_paths;
                return run_producer(settings->node, settings->access);
            }};
}

Subcommand consumer() {
    struct Settings {
        ConsumerOptions node;
        Access access;
        bool wants_files = false;
    };
    const auto settings = std::make_shared<Settings>();
    ConsumerOptions& node = settings->node;
    Options options;
    options.add(
        "--name", "NAME", "What print --to calls it", [&](Text text) { node.name = destination_name(text); },
        Count::required);
    options.add(
        "--pool", "NAME", "A pool of like printers that it is in; repeat it for more",
        [&](Text text) { node.pools.push_back(destination_name(text)); }, Count::any);
    add_access_options(options, settings->access);
    add_output_options(options, node.own, settings->wants_files, "24h");
    add_printer_choice(options, node.printer);
    add_node_options(options, node, node.cache);
    return {"",
            "consumer",
            "Feed one printer's driver, or a folder, with a scheduler's jobs",
            "Example:\n  pressfeed consumer --name press1 --scheduler 192.0.2.1:7465 --printer press.toml "
            "--ring press1",
            options,
            [settings] {
                wire::Job& own = settings->node.own;
                if (!own.ring().empty() && !settings->wants_files) own.set_format(wire::Job::NONE);
                return run_consumer(settings->node, settings->access);
            }};
}

Subcommand status() {
    const auto settings = std::make_shared<std::tuple<Access, bool, bool, bool>>();
    auto& [access, watch, json, wanted] = *settings;
    Options options;
    add_access_options(options, access);
    options.add_flag("--watch", "Again every second", watch);
    options.add_flag("--json", "As one object on a line", json);
    options.add_flag("--wanted", "Only the number of producers that the scheduler wants", wanted);
    return {"", "status", "Show a cluster's nodes and jobs",
            "", options,  [settings] { return std::apply(run_status, *settings); }};
}

Subcommand order(wire::Order::Action action, Text name, Text help) {
    const auto settings = std::make_shared<std::pair<Access, wire::Order>>();
    wire::Order& order = settings->second;
    order.set_action(action);
    Options options;
    if (action == wire::Order::DRAIN) {
        options.add(
            "NODE", "", "Its name", [&](Text text) { order.set_node(text); }, Count::required);
    } else {
        options.add(
            "JOB", "", "Its number",
            [&](Text text) { order.set_number(parse_count(text, 1, 4'000'000'000)); }, Count::required);
    }
    if (action == wire::Order::REPRINT)
        options.add("--from-page", "N", "As status counts them", "1",
                    [&](Text text) { order.set_from_page(parse_count(text, 1, 100'000)); });
    add_access_options(options, settings->first);
    return {"", name, help, "", options, [settings] { return run_order(settings->first, settings->second); }};
}

}  // namespace

std::vector<Subcommand> cluster_subcommands() {
    return {scheduler(),
            producer(),
            consumer(),
            status(),
            order(wire::Order::HOLD, "hold", "Keep a job from printing"),
            order(wire::Order::RESUME, "resume", "Let a held job go on"),
            order(wire::Order::CANCEL, "cancel", "End a job"),
            order(wire::Order::REPRINT, "reprint", "Queue a job again, and print its new number"),
            order(wire::Order::DRAIN, "drain",
                  "End a producer once others have its work, or a consumer after its queue")};
}

}  // namespace pressfeed::control
