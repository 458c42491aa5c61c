#pragma once
#include <map>

#include "control/messages.pb.h"

namespace pressfeed::control {

/// By job number, the seconds until it will be done if no other comes. It runs the scheduler's policy on the
/// scheduler's forecasts, which for a long queue is too slow to do in the scheduler.
std::map<std::uint32_t, double> finish_times(const wire::Answer& status);

}  // namespace pressfeed::control
