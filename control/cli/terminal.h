#pragma once
#include <string>

namespace pressfeed::control {

constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;

/// Writes "pressfeed: <text>" to standard error. File names in it cannot steer the terminal.
void tell(const std::string& text);
/// Writes a line to standard output, or throws.
void output(const std::string& line);

}  // namespace pressfeed::control
