#include "rip/page.h"

#include <algorithm>

namespace pressfeed::rip {

Plan::Plan(Settings settings)
    : settings_(std::move(settings)),
      screen_(std::async(std::launch::async, [bits = settings_.bits] { return Screen(bits); })) {}

std::shared_ptr<const Separator> Plan::separator_for(const Image& image) {
    constexpr std::size_t kMaxKept = 8;
    const std::lock_guard lock(mutex_);
    for (const Kept& kept : kept_) {
        if (kept.space == image.space && kept.profile == image.profile) return kept.separator;
    }
    if (kept_.size() == kMaxKept) kept_.erase(kept_.begin());
    kept_.push_back(
        {image.space, image.profile, std::make_shared<Separator>(image.space, image.profile, settings_)});
    return kept_.back().separator;
}

Page::Page(std::shared_ptr<Plan> job_plan, std::shared_ptr<Source> image_source, Size printed_size)
    : plan(std::move(job_plan)),
      source(std::move(image_source)),
      printed(printed_size),
      separated{std::min(printed.width, source->image().size.width),
                std::min(printed.height, source->image().size.height)},
      enlarging(source->image().line_art ? Filter::nearest : plan->settings().filter),
      separator(plan->separator_for(source->image())),
      widener(separated.width, printed.width, enlarging),
      screen(plan->screen()) {}

}  // namespace pressfeed::rip
