#pragma once
#include "rip/document/studio.h"
#include "rip/document/working_space.h"
#include "rip/renderer.h"

namespace pressfeed::rip::document {

/// Makes sheets of one job's planned pages, on one producer. Any thread may use it.
class PageOpener {
public:
    PageOpener(std::shared_ptr<Plan> plan, std::vector<Setup> setups, Spool spool, const Limits& limits,
               std::size_t interpreters);

    struct Wanted {
        File file;
        std::string name;
        const PagePlan& plan;
        Placement placement;
        Studio::Reading reading;
    };
    /// Starts drawing, and is quick. The result, which this outlives, waits for what the sheet needs at once.
    std::function<Sheet()> begin(const Wanted& page);

    [[nodiscard]] Studio& studio() { return studio_; }

private:
    class Backdrop;
    struct Space {
        WorkingSpace working;
        std::shared_ptr<const Request::Colour> colour;
    };

    std::shared_ptr<Backdrop> find_backdrop(const Wanted& page, const Input& input,
                                            const WorkingSpace& space);

    std::shared_ptr<Plan> plan_;
    std::vector<Setup> setups_;
    Spool spool_;
    Studio studio_;
    std::mutex mutex_;
    std::map<std::uint32_t, Space> spaces_;
    std::list<std::shared_ptr<Backdrop>> shared_;  // The one used last is first.
};

}  // namespace pressfeed::rip::document
