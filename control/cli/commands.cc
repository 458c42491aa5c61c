#include "control/cli/commands.h"

#include <sys/resource.h>
#include <unistd.h>

#include <cmath>

#include "control/cli/inspect_command.h"
#include "control/cli/progress.h"
#include "control/cli/report.h"
#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "control/node/loaded_job.h"
#include "control/protocol/job.h"
#include "control/protocol/key_file.h"
#include "io/error.h"
#include "io/file/staging_folder.h"
#include "io/thread/threads.h"
#include "io/uring/uring.h"
#include "rip/chart/chart.h"

namespace pressfeed::control {
namespace {

/// Only `auto` falls back. Returns a warning if it had to.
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

double processor_seconds() {
    double seconds = 0;
    for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
        rusage usage{};
        getrusage(who, &usage);
        for (const timeval time : {usage.ru_utime, usage.ru_stime})
            seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    }
    return seconds;
}

/// Plans a job and runs it on an embedded cluster. Whatever goes wrong with it is in the report.
Report run_job(ClusterOptions options, const std::function<PlannedJob()>& plan) {
    const auto seconds = [start = dataplane::Clock::now()] {
        return std::chrono::duration<double>(dataplane::Clock::now() - start).count();
    };
    if (options.producers * options.threads > 1024)
        throw UsageError("--threads: all producers together may have at most 1024");
    if (!options.transport.eal.empty() && options.listen.empty())
        throw UsageError("--eal needs --listen, since each producer needs a port of its own");
    if (options.transport.eal.empty() && options.transport.name == "dpdk" && !options.listen.empty())
        throw UsageError(
            "--listen with DPDK needs --eal: memif is only for producers that this command starts");
    Report report;
    if (const auto warning = choose_transport(options.transport, !options.listen.empty()))
        report.warnings.push_back(*warning);
    report.transport = options.transport.name;
    options.processes = options.processes || report.transport != "shm";
    try {
        PlannedJob planned = plan();
        report.job = std::move(planned.job);
        report.nominal_rate = planned.nominal_rate;
        report.warnings.insert(report.warnings.end(), planned.warnings.begin(), planned.warnings.end());
        if (report.job.compress() && report.transport == "shm")
            throw UsageError("--compress needs a network transport");
        for (const std::string& warning : report.warnings) tell("warning: " + warning);
        const io::Interrupts interrupts;
        EmbeddedCluster cluster(options);
        ProgressBar bar(layout_of(report.job).total_bytes());
        report.result = cluster.run(report.job, interrupts, [&](std::uint64_t bytes) { bar.show(bytes); });
        if (report.result.has_seconds_since_first_band())
            report.first_band_seconds = seconds() - report.result.seconds_since_first_band();
    } catch (const UsageError&) {
        throw;
    } catch (const std::exception& error) {
        report.result.set_error(error.what());
    }
    report.seconds = seconds();
    report.processor_seconds = processor_seconds();
    for (const std::string& warning : report.result.warnings()) {
        tell("warning: " + warning);
        report.warnings.push_back(warning);
    }
    return report;
}

template <typename Account>
int conclude(const Account& account, const std::string& error, std::string (*summary)(const Account&),
             std::string (*as_json)(const Account&), bool json) {
    tell(error.empty() ? summary(account) : error);
    if (json) output(as_json(account));
    return error.empty() ? 0 : kExitFailed;
}

}  // namespace

int run_print(PrintRequest request, ClusterOptions cluster, bool json) {
    // Producers elsewhere open the same paths, from folders of their own.
    for (std::string& file : request.files) {
        if (!cluster.listen.empty() && !file.empty()) file = std::filesystem::absolute(file);
    }
    const Report report = run_job(std::move(cluster), [&] { return plan_job(request); });
    return conclude(report, report.result.error(), print_summary, print_json, json);
}

int run_inspect(const std::string& path, const PageChoice& pages, const rip::document::Limits& limits,
                bool json) {
    const Json report = inspect_file(path, pages, limits);
    if (json || !report["pages"].empty()) output(json ? to_text(report) : preflight_text(report));
    if (report.contains("error")) tell(report["error"]);
    return report.contains("error") ? kExitFailed : 0;
}

int run_feed(wire::Job job, double bytes, ClusterOptions cluster, bool json) {
    cluster.processes = true;
    cluster.threads = std::max(cluster.threads, 1U);
    job.set_pattern(true);
    for (const char* name : rip::kProcessNames) {
        wire::Ink& ink = *job.mutable_printer()->add_inks();
        ink.set_name(name);
        ink.set_bits(8);
    }
    wire::Page& page = *job.add_pages();
    page.set_width(kPatternRowBytes / rip::kProcessNames.size());
    page.set_height(static_cast<std::uint32_t>(std::ceil(bytes / kPatternRowBytes)));
    const Report report = run_job(std::move(cluster), [&] { return PlannedJob{job, 0, {}}; });
    return conclude(report, report.result.error(), feed_summary, feed_json, json);
}

int run_producer(ProducerOptions options, const std::string& key_file) {
    const io::Interrupts interrupts;
    if (const auto warning = choose_transport(options.transport, true)) tell("warning: " + *warning);
    const bool elsewhere = options.scheduler.starts_with("tcp:") &&
                           !options.scheduler.starts_with("tcp://127.") &&
                           !options.scheduler.starts_with("tcp://[::1]");
    if (elsewhere && options.transport.protocol() == "tcp" && options.transport.interfaces.empty()) {
        throw UsageError("--interface is needed: the address of this host that the printer's host can reach");
    }
    if (options.threads == 0) options.threads = io::allowed_cpus().size();
    if (options.name.empty()) {
        std::array<char, HOST_NAME_MAX + 1> host{};
        gethostname(host.data(), host.size() - 1);
        options.name = fmt::format("producer {}/{}", host.data(), getpid());
    }
    const Producer producer(Network(load_cluster_key(key_file)), options);
    while (!interrupts.stop_requested()) io::wait_readable({interrupts.fd()});
    return 0;
}

int run_driver(const dataplane::SimulatedDriver& driver, bool json) {
    const dataplane::DriverAccount account = simulate_driver(driver);
    return conclude(account, account.error, driver_summary, driver_json, json);
}

int run_rotate(const RotateRequest& request, bool json) {
    const RotateReport report = rotate_file(request);
    return conclude(report, report.error, rotate_summary, rotate_json, json);
}

int run_doctor(bool json) {
    const std::vector<Finding> findings = examine_host();
    output(json ? doctor_json(findings) : doctor_table(findings));
    return 0;
}

int run_chart(const std::string& path, const std::optional<PrinterRequest>& calibrated) {
    const std::optional settings =
        calibrated ? std::optional(settings_of(load_printer(*calibrated).printer)) : std::nullopt;
    const io::Interrupts
        interrupts;  // Drawing is quick, and stopping half way would leave the hidden folder.
    io::StagingFolder staging(std::filesystem::path(path).parent_path());
    io::Descriptor file = staging.create(std::filesystem::path(path).filename(), 0);
    settings ? rip::write_calibration_chart(file.get(), path, *settings) : rip::write_chart(file.get(), path);
    file.close(path);
    staging.commit();
    return 0;
}

}  // namespace pressfeed::control
