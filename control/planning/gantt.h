#pragma once
#include "control/policy/simulation.h"

namespace pressfeed::control {

/// An SVG with a panel for each outcome, a lane for each unit and a bar for each task, on one time axis.
std::string draw_gantt(const Workload& workload, const std::vector<Outcome>& outcomes);

}  // namespace pressfeed::control
