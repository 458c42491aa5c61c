#pragma once
#include <string>
#include <vector>

#include "control/blocks/live_source.h"
#include "control/cli/sheet.h"
#include "control/printer/printer.h"
#include "rip/source/decoder.h"

namespace pressfeed::control {

/// Which pages of each file, and how they are got at.
struct PageChoice {
    /// Of a file that has `count`. Throws if it lacks one.
    [[nodiscard]] std::vector<std::uint32_t> numbers(std::uint32_t count) const;

    std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges;  // First and last. If empty, all.
    rip::document::Box box = rip::document::CROP;
    std::vector<std::string> passwords;
};

/// What the user asked to print.
struct PrintRequest {
    std::vector<std::string> files;
    bool each = false;                 // Each file is a job.
    std::shared_ptr<LiveSource> live;  // What the file "-" is.
    std::uint32_t live_number = 1;     // In its stream.
    PageChoice pages;
    bool full_render = false;
    PrinterRequest printer;
    SheetRequest sheet;
    bool at_nominal_rate = false;
    wire::Job job;  // Without its pages and printer.
};

/// What a cluster's consumers say of themselves.
struct Press {
    std::optional<LoadedPrinter> printer;
    bool has_driver = false;
};

struct PlannedJob {
    wire::Job job;
    double nominal_rate = 0;
    std::vector<std::string> warnings;
    std::vector<rip::File> converted;  // They have no names, and last as long as these.
    std::shared_ptr<LiveSource> live;
    bool at_printers_rate = false;
};

/// Reads the printer file and every image's header, so that what can be known to fail does so before anything
/// is printed. Lays out and names the pages, and makes sure that no output would replace an input or another.
PlannedJob plan_job(const PrintRequest& request, const Press& press = {});

}  // namespace pressfeed::control
