#include "control/cli/commands.h"

#include <fstream>

#include "control/cli/progress.h"
#include "control/cli/report.h"
#include "control/protocol/job.h"
#include "io/file/staging_folder.h"
#include "rip/chart/chart.h"

namespace pressfeed::control {

int run_print(const PrintRequest& request, const ClusterOptions& cluster_options, bool json) {
    const auto seconds = [start = dataplane::Clock::now()] {
        return std::chrono::duration<double>(dataplane::Clock::now() - start).count();
    };
    Report report;
    report.transport = cluster_options.transport.name;
    try {
        report.job = plan_job(request, report.warnings);
        for (const std::string& warning : report.warnings) tell("warning: " + warning);
        const io::Interrupts interrupts;
        EmbeddedCluster cluster(cluster_options);
        ProgressBar bar(layout_of(report.job).total_bytes());
        report.result = cluster.run(report.job, interrupts, [&](std::uint64_t bytes) { bar.show(bytes); });
        if (report.result.has_seconds_since_first_band()) {
            report.first_band_seconds = seconds() - report.result.seconds_since_first_band();
        }
    } catch (const std::exception& error) {
        report.result.set_error(error.what());
    }
    report.seconds = seconds();
    for (const std::string& warning : report.result.warnings()) {
        tell("warning: " + warning);
        report.warnings.push_back(warning);
    }
    const bool succeeded = report.result.error().empty();
    tell(succeeded ? print_summary(report) : report.result.error());
    if (json) output(print_json(report));
    return succeeded ? 0 : kExitFailed;
}

int run_producer(const ProducerOptions& options, const std::string& key_file) {
    const io::Interrupts interrupts;
    std::string key;
    std::ifstream(key_file) >> key;
    const Producer producer(Network(key), options);
    while (!interrupts.stop_requested()) io::wait_readable({interrupts.fd()});
    return 0;
}

int run_chart(const std::string& path) {
    const io::Interrupts
        interrupts;  // Drawing is quick, and stopping half way would leave the hidden folder.
    io::StagingFolder staging(std::filesystem::path(path).parent_path());
    io::Descriptor file = staging.create(std::filesystem::path(path).filename(), 0);
    rip::write_chart(file.get(), path);
    file.close(path);
    staging.commit();
    return 0;
}

}  // namespace pressfeed::control
