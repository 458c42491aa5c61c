#include "control/cli/commands.h"

#include <unistd.h>

#include <cmath>

#include "control/cli/inspect_command.h"
#include "control/cli/report.h"
#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "control/protocol/job.h"
#include "io/error.h"
#include "io/file/staging_folder.h"
#include "rip/chart/chart.h"

namespace pressfeed::control {
namespace {

template <typename Account>
int conclude(const Account& account, const std::string& error, std::string (*summary)(const Account&),
             std::string (*as_json)(const Account&), bool json) {
    tell(error.empty() ? summary(account) : error);
    if (json) output(as_json(account));
    return error.empty() ? 0 : kExitFailed;
}

int conclude_job(const Report& report, const Destination& to, std::string (*summary)(const Report&),
                 std::string (*as_json)(const Report&), bool json) {
    if (!to.detach || !report.result.error().empty())
        return conclude(report, report.result.error(), summary, as_json, json);
    output(json ? to_text({{"ok", true}, {"job", report.result.number()}})
                : std::to_string(report.result.number()));
    return 0;
}

}  // namespace

int run_print(PrintRequest request, const Destination& to, bool json) {
    const bool live = std::ranges::count(request.files, "-") > 0;
    if (live && request.files.size() > 1) throw UsageError("'-' cannot be printed together with files");
    // A consumer numbers files whose names are taken; a command's own would replace them.
    if (request.each && to.scheduler.empty()) throw UsageError("--each needs --scheduler");
    const std::vector<std::string> files = request.files;
    Submitter submitter(to);
    const auto take_reports = [&](bool all) {
        int status = 0;
        for (std::optional<Report> report; status == 0 && (report = submitter.next_report(all));)
            status = conclude_job(*report, to, print_summary, print_json, json);
        return status;
    };
    // Each image of a stream is a job, since the size of the next is not known until this one has been read.
    for (std::size_t index = 0; live || index < (request.each ? files.size() : 1); ++index) {
        if (const int status = take_reports(false); status != 0) return status;
        try {
            if (live && !(request.live = LiveSource::next_in(STDIN_FILENO)) && index == 0)
                io::fail("it is empty");
        } catch (const std::exception& error) {
            take_reports(true);
            io::fail("standard input: {}", error.what());
        }
        if (live && !request.live) break;
        if (request.each && !live) request.files = {files[index]};
        request.live_number = index + 1;
        submitter.start(request.printer, [&](const Press& press) { return plan_job(request, press); });
    }
    return take_reports(true);
}

int run_inspect(const std::string& path, const PageChoice& pages, const rip::document::Limits& limits,
                bool json) {
    const Json report = inspect_file(path, pages, limits);
    if (json || !report["pages"].empty()) output(json ? to_text(report) : preflight_text(report));
    if (report.contains("error")) tell(report["error"]);
    return report.contains("error") ? kExitFailed : 0;
}

int run_feed(wire::Job job, double bytes, std::uint32_t jobs, Destination to, bool json) {
    constexpr std::size_t kPatternRowBytes = 4096;
    if (jobs > 1 && to.scheduler.empty()) throw UsageError("--jobs needs --scheduler");
    to.own.processes = true;
    to.own.threads = std::max(to.own.threads, 1U);
    job.set_pattern(true);
    for (const char* name : rip::kProcessNames) {
        wire::Ink& ink = *job.mutable_printer()->add_inks();
        ink.set_name(name);
        ink.set_bits(8);
    }
    wire::Page& page = *job.add_pages();
    page.set_width(kPatternRowBytes / rip::kProcessNames.size());
    page.set_height(static_cast<std::uint32_t>(std::ceil(bytes / kPatternRowBytes)));
    page.set_path("test pattern");
    Submitter submitter(to);
    for (; jobs > 0; --jobs) {
        const Report report = submitter.submit({}, [&](const Press&) { return PlannedJob{job, 0, {}}; });
        if (const int status = conclude_job(report, to, feed_summary, feed_json, json); status != 0)
            return status;
    }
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
