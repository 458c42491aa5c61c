#include "rip/page.h"

#include <algorithm>

namespace pressfeed::rip {
namespace {

Filter enlarging_filter(const Page& page) {
    if (page.source->image().line_art) return Filter::nearest;
    const bool wider = page.separated.width < page.placement.across.printed;
    const bool longer = page.separated.height < page.placement.along.printed;
    const Filter filter = page.plan->settings().filter;
    if (!wider && !longer) return Filter::nearest;
    return filter == Filter::edge && !(wider && longer) ? Filter::bicubic : filter;
}

bool leaves_blanks_alone(const Image& image, const Settings& settings) {
    return image.drawn && !image.blackened && !settings.chokes() && !settings.generates(Ink::Generate::flood);
}

void clear_borders(const Run& across, std::uint32_t border, io::Memory& gains) {
    if (gains.bytes().empty()) gains = io::Memory(io::round_up(across.total(), kChunkPixels) * sizeof(Tone));
    for (std::size_t x = 0; x < across.total(); ++x) {
        if (across.near_edge(static_cast<std::int64_t>(x), border)) gains.as<Tone>()[phase_index(x)] = -32768;
    }
}

}  // namespace

Plan::Plan(Settings settings)
    : settings_(std::move(settings)),
      screen_(std::async(std::launch::async, [this] { return Screen(settings_); })) {}

std::shared_ptr<const Separator> Plan::separator_for(const Pixels& pixels) {
    constexpr std::size_t kMaxKept = 8;
    const std::lock_guard lock(mutex_);
    for (const auto& [kind, separator] : kept_) {
        if (kind == pixels) return separator;
    }
    if (kept_.size() == kMaxKept) kept_.erase(kept_.begin());
    return kept_.emplace_back(pixels, std::make_shared<Separator>(pixels, settings_)).second;
}

bool revisits_rows(const Settings& settings, const Placement& placement) {
    return placement.along.repeats > 1 ||
           std::ranges::any_of(settings.inks, [](const Ink& ink) { return ink.offset_along > 0; });
}

Page::Page(std::shared_ptr<Plan> job_plan, std::shared_ptr<Source> image_source, const Placement& place)
    : plan(std::move(job_plan)),
      source(std::move(image_source)),
      placement(place),
      separated{std::min(place.across.printed, place.across.count),
                std::min(place.along.printed, place.along.count)},
      reducing(source->image().line_art && !plan->settings().average_line_art ? Filter::nearest
                                                                              : plan->settings().filter),
      enlarging(enlarging_filter(*this)),
      separator(plan->separator_for(source->image())),
      skips_blanks(leaves_blanks_alone(source->image(), plan->settings())),
      widener(separated.width, place.across, enlarging),
      screen(plan->screen()),
      heads(plan->settings(), place.sheet()) {
    const Settings& settings = plan->settings();
    for (std::size_t ink = 0; ink < settings.inks.size(); ++ink) {
        const double inches = settings.inks[ink].choke_inches;
        chokes[ink] = {{inches * settings.x_dpi, separated.width, place.across.printed},
                       {inches * settings.y_dpi, separated.height, place.along.printed}};
        gains.push_back(heads.gains(ink));
        if (chokes[ink].across.border > 0)
            clear_borders(place.across, chokes[ink].across.border, gains.back());
    }
}

}  // namespace pressfeed::rip
