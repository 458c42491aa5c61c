#include "control/cli/cluster_commands.h"

#include <sys/resource.h>
#include <unistd.h>

#include "control/cli/status_report.h"
#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "control/node/host_facts.h"
#include "control/node/scheduler_node.h"
#include "control/printer/description.h"
#include "control/protocol/discovery.h"
#include "control/protocol/key_file.h"
#include "io/error.h"
#include "io/file/staging_folder.h"
#include "io/file/user_folders.h"
#include "io/net/interfaces.h"
#include "io/thread/threads.h"
#include "io/uring/uring.h"

namespace pressfeed::control {
namespace {

/// Fills in what the user left to us.
void complete(NodeOptions& node, CacheOptions& cache, const Connection& connection) {
    dataplane::TransportOptions& transport = node.transport;
    node.scheduler = connection.endpoints;
    node.shares_memory = transport.name == "auto" || transport.name == "shm";
    if (const auto warning = choose_transport(transport, true)) tell("warning: " + *warning);
    if (node.host.empty()) node.host = io::host_name();
    if (!node.serves_others) return;
    make_folder(cache);
    node.about = survey_host(cache.folder);
    if (transport.protocol() != "tcp") return;
    if (transport.interfaces.empty())
        transport.interfaces = {io::own_address_towards(host_of(node.scheduler))};
    if (node.bandwidth > 0) return;
    for (const std::string& address : transport.interfaces) node.bandwidth += io::interface_speed(address);
}

/// False if the node was dismissed first. Meanwhile it says when it loses its scheduler, and finds one.
template <typename Node>
bool serve_until_stopped(const io::Interrupts& interrupts, Node& node, const NodeOptions& options) {
    for (bool lost = false; !interrupts.stop_requested();) {
        if (io::wait_readable({interrupts.fd(), node.dismissal().fd()}, std::chrono::seconds(1)) ==
            node.dismissal().fd())
            return false;
        if (!options.serves_others || lost == (node.link().silence() > std::chrono::seconds(3))) continue;
        lost = !lost;
        tell(lost ? no_answer_from(options.scheduler) : "a scheduler answers");
    }
    return true;
}

wire::Message status_question() {
    wire::Message question;
    question.mutable_order()->set_action(wire::Order::STATUS);
    return question;
}

int status_after(const Dismissal& dismissal) {
    if (!dismissal.refusal().empty()) io::fail("the scheduler refuses this node: {}", dismissal.refusal());
    return 0;
}

/// A queued input, like a connected node, takes descriptors, and the usual soft limit is 1,024.
void allow_many_files() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Connection::Connection(const Access& access)
    : network(load_cluster_key(access.key_file)),
      endpoints(access.scheduler == "auto" ? discover_schedulers(network) : access.scheduler) {}

std::optional<std::string> choose_transport(dataplane::TransportOptions& transport, bool between_hosts) {
    if (!transport.eal.empty() && transport.name != "dpdk") throw UsageError("--eal needs --transport dpdk");
    if (transport.loss > 0 && transport.name != "dpdk") throw UsageError("--loss needs --transport dpdk");
    if (!transport.eal.empty() && transport.interfaces.size() != 1)
        throw UsageError("--eal needs one --interface: the port's own IPv4 address");
    if (transport.name != "auto") return std::nullopt;
    transport.name = between_hosts ? "uring" : "shm";
    try {
        if (between_hosts) io::Uring probe(1);
        return std::nullopt;
    } catch (const std::exception& error) {
        transport.name = "socket";
        return fmt::format("{}; the transport is socket", error.what());
    }
}

int run_scheduler(const SchedulerOptions& options) {
    if (!options.etcd.empty() && !options.state.empty()) throw UsageError("give --etcd or --state, not both");
    allow_many_files();
    const io::Interrupts interrupts;
    const Network network(load_cluster_key(options.key_file));
    const auto folder = [&] {
        return options.state.empty() ? io::user_folder("XDG_STATE_HOME", ".local/state", "--state")
                                     : std::filesystem::path(options.state);
    };
    const SchedulerNode scheduler(
        network, options.listen,
        options.etcd.empty() ? open_sqlite_journal(folder()) : open_etcd_journal(options.etcd, network), tell,
        policies()[options.policy]);
    std::optional<Beacon> beacon;
    if (options.announce) beacon.emplace(network, options.listen);
    while (!interrupts.stop_requested()) io::wait_readable({interrupts.fd()});
    return 0;
}

int run_producer(ProducerOptions options, const Access& access) {
    const Connection connection(access);
    const io::Interrupts interrupts;
    complete(options, options.cache, connection);
    if (options.threads == 0) options.threads = io::allowed_cpus().size();
    if (options.name.empty()) options.name = fmt::format("producer {}/{}", options.host, getpid());
    Producer producer(connection.network, options);
    if (serve_until_stopped(interrupts, producer, options) && options.serves_others) {
        producer.drain();
        serve_until_stopped(interrupts, producer, options);
    }
    return status_after(producer.dismissal());
}

int run_consumer(ConsumerOptions options, const Access& access) {
    if (!options.printer.file.empty()) {
        const LoadedPrinter loaded = load_printer(options.printer);
        for (const std::string& warning : loaded.warnings) tell("warning: " + warning);
        options.printer_kind = kind_of(loaded);
    }
    const Connection connection(access);
    const io::Interrupts interrupts;
    allow_many_files();
    options.serves_others = true;
    options.own.set_folder(std::filesystem::absolute(options.own.folder()).lexically_normal());
    complete(options, options.cache, connection);
    if (options.own.format() != wire::Job::NONE)
        std::ignore = io::StagingFolder(options.own.folder()).hidden();
    Consumer consumer(connection.network, options);
    if (serve_until_stopped(interrupts, consumer, options)) {
        consumer.stop();
        io::wait_readable({interrupts.fd(), consumer.dismissal().fd()}, std::chrono::seconds(2));
    }
    return status_after(consumer.dismissal());
}

wire::Answer ask_status(const Access& access) {
    const Connection connection(access);
    return Client(connection.network, connection.endpoints).ask(status_question());
}

int run_status(const Access& access, bool watch, bool json, bool only_wanted) {
    const Connection connection(access);
    Client client(connection.network, connection.endpoints);
    const char* const clear = watch && isatty(STDOUT_FILENO) == 1 ? "\x1b[H\x1b[2J" : "";
    do {
        const wire::Answer status = client.ask(status_question());
        output(only_wanted ? std::to_string(status.wanted_producers())
               : json      ? status_json(status)
                           : fmt::format("{}{}", clear, status_table(status)));
    } while (watch && sleep(1) == 0);
    return 0;
}

int run_order(const Access& access, const wire::Order& order) {
    const Connection connection(access);
    Client client(connection.network, connection.endpoints);
    wire::Message message;
    *message.mutable_order() = order;
    if (order.action() != wire::Order::REPRINT) return client.ask(message), 0;
    const io::Interrupts interrupts;
    const wire::Finished result = client.run({.submission = message, .detach = true}, interrupts);
    if (!result.error().empty()) throw std::runtime_error(result.error());
    output(std::to_string(result.number()));
    return 0;
}

}  // namespace pressfeed::control
