#pragma once
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "rip/colour/separator.h"
#include "rip/scale/widener.h"
#include "rip/screen/screen.h"
#include "rip/settings.h"
#include "rip/source/source.h"

namespace pressfeed::rip {

/// The tables that all pages of a job share. Any thread may use it.
class Plan {
public:
    explicit Plan(Settings settings);

    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] const Screen& screen() const { return screen_.get(); }
    /// Building a separator takes milliseconds, so the last few are kept.
    std::shared_ptr<const Separator> separator_for(const Image& image);

private:
    struct Kept {
        ColourSpace space;
        ProfileBytes profile;
        std::shared_ptr<const Separator> separator;
    };

    Settings settings_;
    std::shared_future<Screen> screen_;  // Built while Little CMS reads the profiles.
    std::mutex mutex_;
    std::vector<Kept> kept_;
};

/// One image at its printed size, ready for any number of renderers.
struct Page {
    Page(std::shared_ptr<Plan> job_plan, std::shared_ptr<Source> image_source, Size printed_size);

    std::shared_ptr<Plan> plan;
    std::shared_ptr<Source> source;
    Size printed;
    Size separated;    // The size at which colour is converted: on each axis, the smaller of the two.
    Filter enlarging;  // Line art is never interpolated. It is averaged when reduced, or lines would vanish.
    std::shared_ptr<const Separator> separator;
    Widener widener;
    const Screen& screen;
};

}  // namespace pressfeed::rip
