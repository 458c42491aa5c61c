#pragma once

namespace pressfeed::control {

/// Parses the arguments, runs the command and returns the exit status.
int run_command_line(int argc, const char* const* argv);

}  // namespace pressfeed::control
