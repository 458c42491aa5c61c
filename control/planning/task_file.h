#pragma once
#include "control/policy/simulation.h"

namespace pressfeed::control {

constexpr std::uint32_t kMaxTasks = 50'000;
constexpr std::uint32_t kMaxUnits = 200;

/// Rows of an id, a deadline counted from arrival, an arrival, and seconds on each unit. Headings, if there
/// are any, can put those in another order and add a priority. Errors name the file and the line.
Workload read_task_file(const std::string& path);

}  // namespace pressfeed::control
