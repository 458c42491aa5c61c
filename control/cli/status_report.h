#pragma once
#include "control/messages.pb.h"

namespace pressfeed::control {

std::string status_json(const wire::Answer& status);
std::string status_table(const wire::Answer& status);

}  // namespace pressfeed::control
