#pragma once
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "rip/ink/separated_rows.h"
#include "rip/layout/head_map.h"
#include "rip/scale/widener.h"
#include "rip/screen/screen.h"

namespace pressfeed::rip {

/// The tables that all pages of a job share. Any thread may use it.
class Plan {
public:
    explicit Plan(Settings settings);

    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] const Screen& screen() const { return screen_.get(); }
    /// Building a separator takes milliseconds, so the last few are kept.
    std::shared_ptr<const Separator> separator_for(const Pixels& pixels);

private:
    Settings settings_;
    std::shared_future<Screen> screen_;  // Built while Little CMS reads the profiles.
    std::mutex mutex_;
    std::vector<std::pair<Pixels, std::shared_ptr<const Separator>>> kept_;
};

/// Whether a page comes back to its image's rows: for a repeat, or for an ink that is printed later.
bool revisits_rows(const Settings& settings, const Placement& placement);

/// One image in its place on a sheet, ready for any number of renderers.
struct Page {
    Page(std::shared_ptr<Plan> job_plan, std::shared_ptr<Source> image_source, const Placement& place);

    std::shared_ptr<Plan> plan;
    std::shared_ptr<Source> source;
    Placement placement;
    Size separated;  // The size at which colour is converted: on each axis, the smaller of source and print.
    Filter reducing;
    Filter enlarging;
    std::shared_ptr<const Separator> separator;
    Chokes chokes{};
    bool skips_blanks;  // Where its source has no marks there is no ink.
    Widener widener;
    const Screen& screen;
    HeadMap heads;
    std::vector<io::Memory> gains;  // For each ink.
};

}  // namespace pressfeed::rip
