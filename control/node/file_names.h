#pragma once
#include <set>

#include "control/messages.pb.h"

namespace pressfeed::control {

/// For a job from elsewhere: makes sure that its files go into its folder and replace nothing, by numbering
/// stems that are `taken` or whose files are there. Throws if that cannot be done.
void claim_names(wire::Job& job, const std::set<std::string>& taken);

}  // namespace pressfeed::control
