#pragma once
#include <nlohmann/json.hpp>

#include "control/messages.pb.h"

namespace pressfeed::control {

using Json = nlohmann::ordered_json;

/// One line. Bytes that are not UTF-8, as a file's name may have, become U+FFFD.
std::string to_text(const Json& json);
std::string hex(std::uint64_t hash);

/// Each ink's drops, millilitres and cost over a whole finished job.
Json describe_inks(const wire::Job& job, const wire::Finished& result);
/// Those as "inks", and "pages", each with its planes. Files are named from `folder`.
Json describe_print(const wire::Job& job, const wire::Finished& result, const std::string& folder);

}  // namespace pressfeed::control
