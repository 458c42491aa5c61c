#include "control/protocol/account.h"

#include <fmt/core.h>

#include <filesystem>
#include <numeric>

#include "control/protocol/job.h"
#include "dataplane/sink/tally_sink.h"

namespace pressfeed::control {
namespace {

using Counts = std::vector<std::uint64_t>;

void describe_use(const wire::Ink& ink, const Counts& counts, Json& json) {
    double picolitres = 0;
    for (int size = 0; size < std::ssize(counts); ++size) {
        const double even = ink.solid_picolitres() * (size + 1) / ((1 << ink.bits()) - 1);
        picolitres += static_cast<double>(counts[size]) *
                      (size < ink.drops_size() ? ink.drops(size).picolitres() : even);
    }
    if (ink.bits() < 8)
        json.update({{"drops", std::accumulate(counts.begin(), counts.end(), std::uint64_t{0})},
                     {"drops_by_size", counts}});
    json["millilitres"] = picolitres * 1e-9;
    json["cost"] = ink.has_price() ? Json(picolitres * 1e-12 * ink.price()) : Json();
}

Json describe_short_cuts(const rip::document::PagePlan& plan) {
    Json taken = Json::array();
    if (plan.cut().has_photo()) taken.push_back("photograph");
    if (!plan.cut().has_photo() && plan.drawing().depth() != rip::document::COLOUR)
        taken.push_back(plan.drawing().depth() == rip::document::BLACK ? "black" : "grey");
    if (plan.cut().identity() != 0) taken.push_back("shared backdrop");
    return taken;
}

}  // namespace

std::string to_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string hex(std::uint64_t hash) { return fmt::format("{:016x}", hash); }

Json describe_inks(const wire::Job& job, const wire::Finished& result) {
    Counts totals(result.drops_size() / job.pages_size());
    for (int i = 0; i < result.drops_size(); ++i) totals[i % totals.size()] += result.drops(i);
    Json inks = Json::array();
    auto first = totals.begin();
    for (const std::uint32_t index : inks_of(job)) {
        const wire::Ink& ink = job.printer().inks(static_cast<int>(index));
        const auto end = first + static_cast<std::ptrdiff_t>(dataplane::tally_size({{}, ink.bits()}));
        inks.push_back({{"name", ink.name()}});
        describe_use(ink, {std::exchange(first, end), end}, inks.back());
    }
    return inks;
}

Json describe_print(const wire::Job& job, const wire::Finished& result, const std::string& folder) {
    const wire::Printer& printer = job.printer();
    const dataplane::Layout layout = layout_of(job);
    const std::vector<std::uint32_t> inks = inks_of(job);
    auto hash = result.hashes().begin();
    auto count = result.drops().begin();
    Json pages = Json::array();
    for (int index = 0; index < job.pages_size(); ++index) {
        const wire::Page& page = job.pages(index);
        Json planes = Json::array();
        for (const dataplane::Ink& format : layout.inks()) {
            const int ink = static_cast<int>(inks[planes.size()]);
            Json plane{{"name", printer.inks(ink).name()}, {"bits", format.bits}, {"xxh3", hex(*hash++)}};
            if (job.format() != wire::Job::NONE)
                plane["file"] = std::filesystem::path(folder) / plane_name(job, index, ink);
            if (job.format() == wire::Job::RAW)
                plane["row_bytes"] = row_bytes_of(layout.pages()[index], format);
            const Counts counts(count, count + static_cast<std::ptrdiff_t>(tally_size(format)));
            count += std::ssize(counts);
            describe_use(printer.inks(ink), counts, plane);
            planes.push_back(std::move(plane));
        }
        pages.push_back({{"source", page.path()},
                         {"page", page.number()},
                         {"copy", page.copy() + 1},
                         {"width", page.width()},
                         {"height", page.height()},
                         {"x_dpi", printer.x_dpi()},
                         {"y_dpi", printer.y_dpi()},
                         {"inks", std::move(planes)}});
        if (page.has_drawn()) pages.back()["short_cuts"] = describe_short_cuts(page.drawn());
        if (const std::string preview = preview_path(job, index); !preview.empty())
            pages.back()["preview"] = preview;
    }
    return {{"pages", std::move(pages)}, {"inks", describe_inks(job, result)}};
}

}  // namespace pressfeed::control
