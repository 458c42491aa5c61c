#pragma once
#include "control/cli/job_plan.h"
#include "control/protocol/account.h"

namespace pressfeed::control {

/// What a file holds, page by page, and what a printer would want to know of that. Nothing is drawn. It has
/// an "error" if the file or a page of it is damaged.
Json inspect_file(const std::string& path, const PageChoice& choice, const rip::document::Limits& limits);
std::string preflight_text(const Json& report);

}  // namespace pressfeed::control
