#include "control/cli/job_plan.h"

#include <sys/stat.h>

#include <cmath>
#include <filesystem>
#include <set>

#include "control/protocol/job.h"
#include "io/error.h"
#include "rip/source/source.h"

namespace pressfeed::control {
namespace {

namespace fs = std::filesystem;

constexpr double kAssumedDpi = 300;
constexpr int kMaxPages = 100'000;

void size_page(const PrintRequest& request, const rip::Image& image, wire::Page& page) {
    const double scale = image.resolution.absolute ? 1 : kAssumedDpi / image.resolution.x;
    const double own_width = image.size.width / (image.resolution.x * scale);
    const double own_height = image.size.height / (image.resolution.y * scale);
    const double width =
        request.width.value_or(request.height ? *request.height * own_width / own_height : own_width);
    const double height =
        request.height.value_or(request.width ? width * own_height / own_width : own_height);
    // The nudge keeps an exact half from rounding down because of the divisions above.
    const auto pixels = [](double inches, double dpi) {
        return std::max(1.0, std::round(inches * dpi + 1e-7));
    };
    const double across = pixels(width, request.job.x_dpi());
    const double along = pixels(height, request.job.y_dpi());
    if (across > rip::kMaxWidth || along > rip::kMaxHeight) {
        io::fail("it would print {:.0f} x {:.0f} pixels ({:.4g} x {:.4g} in); the limit is {} x {}", across,
                 along, width, height, rip::kMaxWidth, rip::kMaxHeight);
    }
    page.set_width(static_cast<std::uint32_t>(across));
    page.set_height(static_cast<std::uint32_t>(along));
}

/// Stems that differ only in case count as one, since some disks cannot tell them apart.
class Stems {
public:
    std::string claim(const std::string& path) {
        const std::string wanted = fs::path(path).stem();
        std::string folded = wanted;
        std::ranges::transform(folded, folded.begin(), [](unsigned char c) { return std::tolower(c); });
        std::string suffix;
        while (!taken_.insert(folded + suffix).second) suffix = fmt::format("-{}", ++repeats_[folded] + 1);
        return wanted + suffix;
    }

private:
    std::set<std::string> taken_;
    std::map<std::string, int> repeats_;
};

void add_file(const PrintRequest& request, const std::string& path, const std::string& stem, wire::Job& job,
              std::vector<std::string>& warnings) {
    wire::Page page;
    page.set_path(path);
    try {
        const auto file = std::make_shared<io::InputFile>(path);
        page.set_revision(file->revision());
        std::set<std::string> notes;
        for (const rip::ImageId id : rip::list_images(file)) {
            if (job.pages_size() == kMaxPages) io::fail("a job has at most {} pages", kMaxPages);
            page.set_image(id);
            page.set_number(page.number() + 1);
            page.set_name(fmt::format("{}_p{:04}", stem, page.number()));
            const rip::Image image = rip::probe_image(file, id, io::Turn::from_number(job.turn()));
            size_page(request, image, page);
            *job.add_pages() = page;
            notes.insert(image.warnings.begin(), image.warnings.end());
            if (!image.resolution.absolute && !request.width && !request.height) {
                notes.insert(fmt::format("it has no resolution, so {} dpi is assumed", kAssumedDpi));
            }
        }
        for (const std::string& note : notes) warnings.push_back(fmt::format("{}: {}", path, note));
    } catch (const std::exception& error) {
        io::fail("{}: {}", page_label(page), error.what());
    }
}

std::optional<std::pair<dev_t, ino_t>> identity(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return std::nullopt;
    return std::pair(status.st_dev, status.st_ino);
}

void protect_inputs(const PrintRequest& request, const wire::Job& job) {
    std::set inputs{identity(request.profile)};
    for (const std::string& path : request.files) inputs.insert(identity(path));
    const auto refuse_input = [&](const std::string& output) {
        const auto existing = identity(output);
        if (existing && inputs.contains(existing))
            io::fail("{}: an input of this job; its output would replace it", output);
    };
    const dataplane::Layout layout = layout_of(job);
    for (int page = 0; page < job.pages_size(); ++page) {
        if (!job.preview().empty()) refuse_input(preview_path(job, page));
        if (job.format() == wire::Job::NONE) continue;
        for (const dataplane::Ink& ink : layout.inks()) refuse_input(plane_path(job, page, ink));
    }
}

}  // namespace

wire::Job plan_job(const PrintRequest& request, std::vector<std::string>& warnings) {
    wire::Job job = request.job;
    const rip::ProfileBytes profile = rip::read_output_profile(request.profile);
    job.set_profile(profile.data(), profile.size());
    Stems stems;
    for (const std::string& path : request.files) {
        const std::string stem = stems.claim(path);
        add_file(request, path, stem, job, warnings);
        if (job.format() != wire::Job::NONE && stem != fs::path(path).stem()) {
            warnings.push_back(
                fmt::format("{}: another input has this name, so its files start with {}", path, stem));
        }
    }
    protect_inputs(request, job);
    return job;
}

}  // namespace pressfeed::control
