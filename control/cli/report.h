#pragma once
#include <string>
#include <vector>

#include "control/messages.pb.h"

namespace pressfeed::control {

/// How a job went, whether or not it got as far as the scheduler.
struct Report {
    wire::Job job;
    wire::Finished result;
    std::string transport;
    std::vector<std::string> warnings;
    double seconds = 0;  // From the start of the command.
    double first_band_seconds = 0;
};

std::string print_json(const Report& report);
/// One line, for a job that succeeded.
std::string print_summary(const Report& report);

/// Writes "pressfeed: <text>" to standard error. File names in it cannot steer the terminal.
void tell(const std::string& text);
/// Writes a line to standard output, or throws.
void output(const std::string& line);

}  // namespace pressfeed::control
