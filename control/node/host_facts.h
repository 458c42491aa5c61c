#pragma once
#include <filesystem>

#include "control/messages.pb.h"

namespace pressfeed::control {

/// This host's processors, and its time on the reference job, which takes about 20 ms.
wire::Host measure_host();
/// Those, its memory and its versions. `scratch` is for an interpreter, which is asked for Ghostscript's.
wire::Host survey_host(const std::string& scratch);
/// Its free memory, the free room on the disk of `folder`, and its load.
void refresh_host(wire::Host& host, const std::filesystem::path& folder);

}  // namespace pressfeed::control
