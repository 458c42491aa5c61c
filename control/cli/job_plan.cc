#include "control/cli/job_plan.h"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "control/cli/units.h"
#include "control/protocol/job.h"
#include "io/error.h"
#include "rip/colour/conversion.h"
#include "rip/layout/head_map.h"
#include "rip/source/source.h"

namespace pressfeed::control {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxPages = 100'000;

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

class PagePlanner {
public:
    PagePlanner(const PrintRequest& request, const LoadedPrinter& printer, PlannedJob& planned)
        : request_(request), printer_(printer), settings_(settings_of(printer.printer)), planned_(planned) {}

    void add_file(const std::string& path, const std::string& stem) {
        wire::Page page;
        page.set_path(path);
        page.set_stem(stem);
        notes_.clear();
        try {
            const auto file = std::make_shared<io::InputFile>(path);
            page.set_revision(file->revision());
            const std::vector<rip::ImageId> images = rip::list_images(file);
            for (const std::uint32_t number : chosen_pages(images.size())) {
                if (planned_.job.pages_size() == kMaxPages) io::fail("a job has at most {} pages", kMaxPages);
                page.set_image(images[number - 1]);
                page.set_number(number);
                add_page(rip::probe_image(file, page.image(), io::Turn::from_number(planned_.job.turn())),
                         page);
            }
        } catch (const std::exception& error) {
            io::fail("{}: {}", page_label(page), error.what());
        }
        for (const std::string& note : notes_) planned_.warnings.push_back(fmt::format("{}: {}", path, note));
    }

private:
    [[nodiscard]] std::set<std::uint32_t> chosen_pages(std::uint32_t count) const {
        std::set<std::uint32_t> numbers;
        for (const auto& [first, last] :
             request_.pages.empty() ? decltype(request_.pages){{1, 0}} : request_.pages) {
            if (std::max(first, last) > count)
                io::fail("it has {} page(s), so there is no page {}", count, std::max(first, last));
            for (std::uint32_t number = first; number <= (last == 0 ? count : last); ++number)
                numbers.insert(number);
        }
        return numbers;
    }

    void add_page(const rip::Image& image, wire::Page& page) {
        lay_out(request_.sheet, image, printer_.printer, page);
        const rip::Placement placement = placement_of(page);
        const double inches = placement.sheet().width / settings_.x_dpi;
        if (printer_.width_inches &&
            placement.sheet().width > std::round(*printer_.width_inches * settings_.x_dpi))
            io::fail(
                "it would print {:.1f} mm wide, and the printer prints {:.1f} mm; use --width, --rotate or "
                "--crop",
                inches * 25.4, *printer_.width_inches * 25.4);
        const auto [width, height] = plane_size(settings_, placement.sheet());
        page.set_width(width);
        page.set_height(height);
        *planned_.job.add_pages() = page;

        notes_.insert(image.warnings.begin(), image.warnings.end());
        if (!image.resolution.absolute && !request_.sheet.size[0] && !request_.sheet.size[1])
            notes_.insert(fmt::format("it has no resolution, so {} dpi is assumed", kAssumedDpi));
        const bool reduced = placement.across.printed < placement.across.count ||
                             placement.along.printed < placement.along.count;
        if (image.line_art && reduced && !settings_.average_line_art)
            notes_.emplace(
                "this 1-bit art is finer than the print; its edges stay sharp, so the thinnest lines may "
                "drop out (see --line-art)");
        note_colour(image);
    }

    void note_colour(const rip::Image& image) {
        if (!image.profile.empty() && !settings_.link.empty() &&
            rip::Profile(settings_.link).takes(image.space))
            notes_.emplace("the device link is used instead of its embedded profile");
        for (const rip::Spot& spot : image.spots) {
            const rip::SpotRoute::Kind kind = route_spot(spot, settings_).kind;
            if (kind == rip::SpotRoute::Kind::process)
                notes_.insert(fmt::format("the spot colour '{}' is merged into process colour", spot.name));
            if (kind == rip::SpotRoute::Kind::omitted)
                notes_.insert(fmt::format("the spot colour '{}' is left out, as asked", spot.name));
            if (kind != rip::SpotRoute::Kind::unknown) continue;
            // A channel with a name is ink that somebody expects to see.
            const std::string problem =
                fmt::format("the file does not say how its channel '{}' looks", spot.name);
            if (!spot.name.starts_with("Extra "))
                io::fail("{0}; give --spot '{1}=INK' or --spot '{1}=omit'", problem, spot.name);
            notes_.insert(problem + ", so it is left out (see --spot)");
        }
    }

    const PrintRequest& request_;
    const LoadedPrinter& printer_;
    const rip::Settings settings_;
    PlannedJob& planned_;
    std::set<std::string> notes_;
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

PlannedJob plan_job(const PrintRequest& request) {
    LoadedPrinter printer = load_printer(request.printer);
    PlannedJob planned{request.job, printer.rate, printer.warnings};
    wire::Job& job = planned.job;
    *job.mutable_printer() = printer.printer;
    if (request.at_nominal_rate && printer.rate == 0)
        throw UsageError("--rate nominal needs a printer file that has a rate");
    // A driver sets its own pace, and the rate only sizes its ring.
    if (request.at_nominal_rate || (job.rate() == 0 && !job.ring().empty())) job.set_rate(printer.rate);

    PagePlanner planner(request, printer, planned);
    Stems stems;
    for (const std::string& path : request.files) {
        const std::string stem = stems.claim(path);
        planner.add_file(path, stem);
        if (job.format() != wire::Job::NONE && stem != fs::path(path).stem()) {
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
