#pragma once
#include <string>
#include <vector>

#include "control/cli/sheet.h"
#include "control/printer/printer.h"

namespace pressfeed::control {

/// What the user asked to print.
struct PrintRequest {
    std::vector<std::string> files;
    std::vector<std::pair<std::uint32_t, std::uint32_t>>
        pages;  // Of each file, first and last. If empty, all.
    PrinterRequest printer;
    SheetRequest sheet;
    bool at_nominal_rate = false;
    wire::Job job;  // Without its pages and printer.
};

struct PlannedJob {
    wire::Job job;
    double nominal_rate = 0;
    std::vector<std::string> warnings;
};

/// Reads the printer file and every image's header, so that what can be known to fail does so before anything
/// is printed. Lays out and names the pages, and makes sure that no output would replace an input or another.
PlannedJob plan_job(const PrintRequest& request);

}  // namespace pressfeed::control
