#include "control/protocol/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace pressfeed::control {
namespace {

rip::Ink ink_of(const wire::Ink& given) {
    rip::Ink ink;
    ink.name = given.name();
    ink.bits = static_cast<int>(given.bits());
    for (const wire::Drop& drop : given.drops())
        ink.drops.push_back({drop.picolitres(), drop.cap(), drop.overlap()});
    ink.channel = given.has_channel() ? static_cast<int>(given.channel()) : -1;
    if (given.has_light())
        std::tie(ink.strength, ink.peak, ink.fade_end) =
            std::tuple(given.light().strength(), given.light().peak(), given.light().fade_end());
    ink.generate = static_cast<rip::Ink::Generate>(given.generate());
    ink.choke_inches = given.choke_inches();
    for (int i = 0; i + 1 < given.curve_size(); i += 2)
        ink.curve.points.emplace_back(given.curve(i), given.curve(i + 1));
    if (given.has_limit()) ink.limit = given.limit();
    ink.in_total = !given.outside_total();
    if (const std::uint32_t width = given.screen_width(); width > 0)
        ink.screen = {{width, given.screen_size() / width}, {given.screen().begin(), given.screen().end()}};
    ink.gains.assign(given.gains().begin(), given.gains().end());
    ink.offset_across = given.offset_across();
    ink.offset_along = given.offset_along();
    if (given.look_size() == 3) ink.look = {given.look(0), given.look(1), given.look(2)};
    return ink;
}

rip::Run run_of(const wire::Run& run) {
    return {run.first(), run.count(), run.printed(), run.before(), run.after(), run.repeats(), run.gap()};
}

std::vector<std::uint32_t> inks_among(const wire::Job& job,
                                      const google::protobuf::RepeatedField<std::uint32_t>& chosen) {
    std::vector<std::uint32_t> inks;
    for (int ink = 0; ink < job.printer().inks_size(); ++ink) {
        if (chosen.empty() || std::count(chosen.begin(), chosen.end(), ink) > 0) inks.push_back(ink);
    }
    return inks;
}

dataplane::Layout layout_with(const wire::Job& job, const std::vector<std::uint32_t>& chosen) {
    const wire::Output& output = job.printer().output();
    const dataplane::RowFormat format{std::max(output.row_multiple(), 1U), std::max(output.word_bytes(), 1U),
                                      output.inverted() ? 1U : 0U};
    std::vector<dataplane::Ink> inks;
    for (const std::uint32_t index : chosen) {
        const wire::Ink& ink = job.printer().inks(static_cast<int>(index));
        inks.push_back(
            {{}, ink.bits(), ink.drops().empty() ? (1U << ink.bits()) - 1 : ink.drops_size(), format});
        ink.name().copy(inks.back().name.data(), inks.back().name.size() - 1);
    }
    std::vector<dataplane::PageFormat> pages;
    for (const wire::Page& page : job.pages())
        pages.push_back({page.width(), page.height(), job.printer().x_dpi(), job.printer().y_dpi()});
    return {std::move(inks), std::move(pages), job.band_bytes()};
}

}  // namespace

std::vector<std::uint32_t> inks_of(const wire::Job& job) { return inks_among(job, job.inks()); }

double rate_of_leg(const wire::Job& job, int leg) {
    if (job.legs(leg).inks().empty()) return job.rate();
    return job.rate() *
           static_cast<double>(layout_with(job, inks_among(job, job.legs(leg).inks())).total_bytes()) /
           static_cast<double>(layout_of(job).total_bytes());
}

wire::Job leg_of(const wire::Job& job, int leg) {
    wire::Job part = job;
    *part.mutable_inks() = job.legs(leg).inks();
    part.set_rate(rate_of_leg(job, leg));
    return part;
}

dataplane::Layout layout_of(const wire::Job& job) { return layout_with(job, inks_of(job)); }

rip::Settings settings_of(const wire::Printer& printer) {
    rip::Settings settings;
    for (const wire::Ink& ink : printer.inks()) settings.inks.push_back(ink_of(ink));
    settings.profile.assign(printer.profile().begin(), printer.profile().end());
    settings.link.assign(printer.link().begin(), printer.link().end());
    settings.intent = static_cast<rip::Intent>(printer.intent());
    settings.ink_limit = printer.ink_limit();
    settings.filter = static_cast<rip::Filter>(printer.filter());
    settings.average_line_art = printer.average_line_art();
    for (const wire::SpotRule& rule : printer.spots()) settings.spots[rule.spot()] = rule.target();
    settings.heads = {printer.head_nozzles(),
                      {printer.head_overlaps().begin(), printer.head_overlaps().end()}};
    settings.x_dpi = printer.x_dpi();
    settings.y_dpi = printer.y_dpi();
    return settings;
}

rip::Placement placement_of(const wire::Page& page) { return {run_of(page.across()), run_of(page.along())}; }

rip::Spool spool_of(const wire::Job& job) { return {job.memory(), job.spool(), job.spool_limit()}; }

std::optional<std::uint32_t> owner_of(const wire::Job& job, std::uint32_t page) {
    const wire::Page& spec = job.pages(static_cast<int>(page));
    return spec.has_owner() ? std::optional(spec.owner()) : std::nullopt;
}

std::vector<std::pair<std::string, double>> rates_of(const wire::Job& job, bool placed) {
    std::vector<std::pair<std::string, double>> rates;
    rates.reserve(job.legs_size() + job.pool_size());
    for (int leg = 0; leg < job.legs_size() && (placed || job.pool().empty()); ++leg)
        rates.emplace_back(job.legs(leg).consumer(), rate_of_leg(job, leg));
    for (int member = 0; member < job.pool_size() && !placed; ++member)
        rates.emplace_back(job.pool(member).consumer(), job.pool(member).rate());
    return rates;
}

std::string page_label(const wire::Page& page) {
    return page.number() > (page.has_drawn() ? 0 : 1) ? fmt::format("{}, page {}", page.path(), page.number())
                                                      : page.path();
}

std::string fill_name(const std::string& pattern, const std::string& stem, const std::string& page,
                      const std::string& ink, int number) {
    return fmt::format(fmt::runtime(pattern), fmt::arg("stem", stem), fmt::arg("page", page),
                       fmt::arg("ink", ink), fmt::arg("number", number));
}

std::string plane_name(const wire::Job& job, int page, int ink) {
    const wire::Page& spec = job.pages(page);
    const std::string number =
        fmt::format("{:04}{}", spec.number(), spec.copy() > 0 ? fmt::format("_c{:04}", spec.copy() + 1) : "");
    return fill_name(job.printer().output().names(), spec.stem(), number, job.printer().inks(ink).name(),
                     ink + 1) +
           (job.format() == wire::Job::RAW ? ".raw" : ".tif");
}

std::string manifest_name(const wire::Job& job) {
    return job.format() != wire::Job::NONE && job.printer().output().manifest()
               ? fmt::format("{}{}.manifest.json", job.pages(0).stem(),
                             job.inks().empty() ? "" : fmt::format(".{}", job.inks(0) + 1))
               : "";
}

std::string in_folder(const wire::Job& job, const std::string& name) {
    return std::filesystem::path(job.folder()) / name;
}

std::string preview_path(const wire::Job& job, int page) {
    std::filesystem::path path = job.preview();
    if (path.empty() || job.pages(page).copy() > 0) return {};
    if (page == 0) return path;
    return path.replace_filename(
        fmt::format("{}_p{:04}{}", path.stem().native(), page + 1, path.extension().native()));
}

}  // namespace pressfeed::control
