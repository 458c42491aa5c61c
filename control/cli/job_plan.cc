#include "control/cli/job_plan.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "control/cli/page_planner.h"
#include "control/cli/units.h"
#include "control/protocol/job.h"
#include "io/error.h"

namespace pressfeed::control {
namespace {

namespace fs = std::filesystem;

std::string lower_case(std::string text) {
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
    return text;
}

/// Stems that differ only in case count as one, since some disks cannot tell them apart.
class Stems {
public:
    std::string claim(const std::string& path) {
        const std::string wanted = fs::path(path).stem();
        const std::string folded = lower_case(wanted);
        std::string suffix;
        while (!taken_.insert(folded + suffix).second) suffix = fmt::format("-{}", ++repeats_[folded] + 1);
        return wanted + suffix;
    }

private:
    std::set<std::string> taken_;
    std::map<std::string, int> repeats_;
};

void add_copies(wire::Job& job) {
    const int pages = job.pages_size();
    if (std::uint64_t{job.copies()} * pages > kMaxPages)
        io::fail("a job has at most {} pages, copies included; --repeat has no such limit", kMaxPages);
    for (std::uint32_t copy = 1; copy < job.copies(); ++copy) {
        for (int page = 0; page < pages; ++page) {
            *job.add_pages() = job.pages(page);
            job.mutable_pages()->rbegin()->set_copy(copy);
        }
    }
}

std::optional<std::pair<dev_t, ino_t>> identity(const std::string& path) {
    struct stat status {};
    std::error_code absent;  // The path may lead through a folder that is yet to be made.
    if (stat(fs::weakly_canonical(path, absent).c_str(), &status) != 0) return std::nullopt;
    return std::pair(status.st_dev, status.st_ino);
}

void protect_files(const std::vector<std::string>& paths, const wire::Job& job) {
    std::set<std::optional<std::pair<dev_t, ino_t>>> inputs;
    for (const std::string& path : paths) inputs.insert(identity(path));
    std::set<std::string> outputs;
    const auto check = [&](const std::string& output) {
        const auto existing = identity(output);
        if (existing && inputs.contains(existing))
            io::fail("{}: an input of this job; its output would replace it", output);
        if (!output.empty() && !outputs.insert(lower_case(output)).second)
            io::fail(
                "{}: two planes would have this name; the printer file's names need {{stem}} and {{page}}",
                output);
    };
    if (const std::string manifest = manifest_name(job); !manifest.empty()) check(in_folder(job, manifest));
    for (int page = 0; page < job.pages_size(); ++page) {
        if (!job.preview().empty()) check(preview_path(job, page));
        for (int ink = 0; job.format() != wire::Job::NONE && ink < job.printer().inks_size(); ++ink)
            check(in_folder(job, plane_name(job, page, ink)));
    }
}

}  // namespace

std::vector<std::uint32_t> PageChoice::numbers(std::uint32_t count) const {
    std::set<std::uint32_t> chosen;
    for (const auto& [first, last] : ranges.empty() ? decltype(ranges){{1, 0}} : ranges) {
        if (std::max(first, last) > count)
            io::fail("it has {} page(s), so there is no page {}", count, std::max(first, last));
        for (std::uint32_t number = first; number <= (last == 0 ? count : last); ++number)
            chosen.insert(number);
    }
    return {chosen.begin(), chosen.end()};
}

PlannedJob plan_job(const PrintRequest& request, const Press& press) {
    LoadedPrinter printer = press.printer ? *press.printer : load_printer(request.printer);
    PlannedJob planned{request.job, printer.rate, printer.warnings, {}, request.live};
    wire::Job& job = planned.job;
    *job.mutable_printer() = printer.printer;
    if (request.at_nominal_rate && printer.rate == 0)
        throw UsageError("--rate nominal needs a printer file that has a rate");
    // A driver sets its own pace, and the rate only sizes its ring.
    planned.at_printers_rate =
        request.at_nominal_rate || (job.rate() == 0 && (press.has_driver || !job.ring().empty()));
    if (planned.at_printers_rate) job.set_rate(printer.rate);

    PagePlanner planner(request, printer, planned);
    Stems stems;
    for (const std::string& path : request.files) {
        const std::string stem =
            request.live ? fmt::format("stream-{:04}", request.live_number) : stems.claim(path);
        planner.add_file(path, stem);
        if (job.format() != wire::Job::NONE && !request.live && stem != fs::path(path).stem()) {
            planned.warnings.push_back(
                fmt::format("{}: another input has this name, so its files start with {}", path, stem));
        }
    }
    add_copies(job);
    printer.files.insert(printer.files.end(), request.files.begin(), request.files.end());
    protect_files(printer.files, job);
    return planned;
}

}  // namespace pressfeed::control
