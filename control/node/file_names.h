#pragma once
#include <memory>
#include <mutex>
#include <set>

#include "control/messages.pb.h"

namespace pressfeed::control {

/// Makes sure that the files of jobs from elsewhere go into a consumer's folder, and replace nothing. Any
/// thread may use it.
class FileNames {
public:
    /// No other job gets its stems while this exists.
    using Claim = std::shared_ptr<const std::set<std::string>>;

    /// Numbers the stems that are claimed, or whose files are there. Throws if that cannot be done.
    Claim claim(wire::Job& job);

private:
    std::mutex mutex_;
    std::vector<Claim::weak_type> claims_;
};

}  // namespace pressfeed::control
