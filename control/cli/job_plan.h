#pragma once
#include <optional>
#include <string>
#include <vector>

#include "control/messages.pb.h"

namespace pressfeed::control {

/// What the user asked to print.
struct PrintRequest {
    std::vector<std::string> files;
    std::string profile;
    std::optional<double> width;  // In inches.
    std::optional<double> height;
    wire::Job job;  // Without its pages and profile.
};

/// Reads every file's header, so that what can be known to fail does so before anything is printed.
/// Sizes and names the pages, and makes sure that no output would replace an input.
wire::Job plan_job(const PrintRequest& request, std::vector<std::string>& warnings);

}  // namespace pressfeed::control
