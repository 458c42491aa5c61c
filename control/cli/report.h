#pragma once
#include <string>
#include <vector>

#include "control/cli/doctor.h"
#include "control/cli/rotate_command.h"
#include "control/messages.pb.h"
#include "dataplane/driver/simulator.h"

namespace pressfeed::control {

/// How a job went, whether or not it got as far as the scheduler.
struct Report {
    wire::Job job;
    wire::Finished result;
    std::string transport;
    std::vector<std::string> warnings;
    double nominal_rate = 0;  // The printer's, or 0.
    double seconds = 0;       // From the start of the command.
    double first_band_seconds = 0;
    double processor_seconds = 0;  // Of this process and its children.
};

// Each command's result, as one JSON object and for people. A summary is one line, for a success.

std::string print_json(const Report& report);
std::string print_summary(const Report& report);
std::string feed_json(const Report& report);
std::string feed_summary(const Report& report);
std::string driver_json(const dataplane::DriverAccount& account);
std::string driver_summary(const dataplane::DriverAccount& account);
std::string rotate_json(const RotateReport& report);
std::string rotate_summary(const RotateReport& report);
std::string doctor_json(const std::vector<Finding>& findings);
std::string doctor_table(const std::vector<Finding>& findings);

}  // namespace pressfeed::control
