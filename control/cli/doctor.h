#pragma once
#include <string>
#include <vector>

namespace pressfeed::control {

struct Finding {
    std::string topic;
    std::string state;
    std::string remedy{};  // Empty if nothing is lacking.
};

/// What this host can do for pressfeed. Changes nothing.
std::vector<Finding> examine_host();

}  // namespace pressfeed::control
