#include "control/cli/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "control/cli/units.h"
#include "control/protocol/job.h"

namespace pressfeed::control {
namespace {

using Json = nlohmann::ordered_json;

std::string to_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json describe_pages(const wire::Job& job, const wire::Finished& result) {
    Json pages = Json::array();
    if (!result.error().empty()) return pages;
    const dataplane::Layout layout = layout_of(job);
    int plane = 0;
    for (int index = 0; index < job.pages_size(); ++index) {
        const wire::Page& page = job.pages(index);
        Json inks = Json::array();
        for (const dataplane::Ink& ink : layout.inks()) {
            inks.push_back({{"name", ink.name.data()},
                            {"bits", ink.bits},
                            {"xxh3", fmt::format("{:016x}", result.hashes(plane++))}});
            if (job.format() != wire::Job::NONE) inks.back()["file"] = plane_path(job, index, ink);
        }
        pages.push_back({{"source", page.path()},
                         {"page", page.number()},
                         {"width", page.width()},
                         {"height", page.height()},
                         {"x_dpi", job.x_dpi()},
                         {"y_dpi", job.y_dpi()},
                         {"inks", inks}});
        if (!job.preview().empty()) pages.back()["preview"] = preview_path(job, index);
    }
    return pages;
}

}  // namespace

std::string print_json(const Report& report) {
    const wire::Finished& result = report.result;
    Json json{{"ok", result.error().empty()},
              {"bytes", result.bytes()},
              {"seconds", report.seconds},
              {"first_band_seconds", report.first_band_seconds},
              {"drain_seconds", result.drain_seconds()},
              {"underruns", result.underruns()},
              {"transport", report.transport},
              {"zero_copy", result.zero_copy()},
              {"ring_depth", result.ring_depth()},
              {"corrupt_bands", result.corrupt_bands()},
              {"retried_bands", result.retried_bands()},
              {"warnings", report.warnings},
              {"pages", describe_pages(report.job, result)}};
    if (!result.error().empty()) json["error"] = result.error();
    return to_text(json);
}

std::string print_summary(const Report& report) {
    const wire::Job& job = report.job;
    const std::string pages = job.pages_size() == 1 ? fmt::format("1 page of {} x {} pixels",
                                                                  job.pages(0).width(), job.pages(0).height())
                                                    : fmt::format("{} pages", job.pages_size());
    const auto bytes = static_cast<double>(report.result.bytes());
    return fmt::format("printed {}, {} in {} ({}/s){}", pages, format_bytes(bytes),
                       format_seconds(report.seconds), format_bytes(bytes / report.seconds),
                       job.format() == wire::Job::NONE ? "" : " to " + job.folder());
}

void tell(const std::string& text) {
    std::string line = "pressfeed: ";
    for (const unsigned char c : text)
        line += std::iscntrl(c) != 0 ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
    std::fputs((line + '\n').c_str(), stderr);
}

void output(const std::string& line) {
    const std::string text = line + '\n';
    io::write_all(STDOUT_FILENO, {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()},
                  "standard output");
}

}  // namespace pressfeed::control
