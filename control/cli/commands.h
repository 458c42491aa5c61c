#pragma once
#include "control/cli/job_plan.h"
#include "control/cli/rotate_command.h"
#include "control/cli/submission.h"
#include "dataplane/driver/simulator.h"

namespace pressfeed::control {

// What each command does once its arguments are understood. Each returns the exit status.

int run_print(PrintRequest request, const Destination& to, bool json);
int run_inspect(const std::string& path, const PageChoice& pages, const rip::document::Limits& limits,
                bool json);
int run_feed(wire::Job job, double bytes, std::uint32_t jobs, Destination to, bool json);
int run_driver(const dataplane::SimulatedDriver& driver, bool json);
int run_rotate(const RotateRequest& request, bool json);
int run_doctor(bool json);
/// For a printer, the chart is the one to calibrate it with.
int run_chart(const std::string& path, const std::optional<PrinterRequest>& calibrated);

}  // namespace pressfeed::control
