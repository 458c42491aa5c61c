#pragma once
#include <list>
#include <mutex>

#include "control/protocol/job.h"
#include "rip/page.h"

namespace pressfeed::control {

/// The tables of the last few printers, since making them takes longer than a small job does. Any thread may
/// use it.
class Plans {
public:
    std::shared_ptr<rip::Plan> plan_for(const wire::Printer& printer) {
        constexpr std::size_t kMostKept = 8;
        std::string key = printer.SerializeAsString();
        const std::lock_guard lock(mutex_);
        for (auto kept = kept_.begin(); kept != kept_.end(); ++kept) {
            if (kept->first != key) continue;
            kept_.splice(kept_.begin(), kept_, kept);
            return kept->second;
        }
        if (kept_.size() == kMostKept) kept_.pop_back();
        return kept_.emplace_front(std::move(key), std::make_shared<rip::Plan>(settings_of(printer))).second;
    }

private:
    std::mutex mutex_;
    std::list<std::pair<std::string, std::shared_ptr<rip::Plan>>> kept_;
};

}  // namespace pressfeed::control
