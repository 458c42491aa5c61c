#pragma once
#include <optional>
#include <string>
#include <vector>

#include "control/messages.pb.h"

namespace pressfeed::control {

/// Which printer the user asked for, and the flags that override its file.
struct PrinterRequest {
    std::string file;  // If empty, the built-in printer.
    std::string medium;
    std::string mode;
    std::optional<std::pair<double, double>> dpi;
    std::optional<std::uint32_t> bits;
    std::string profile;
    std::optional<int> intent;
    std::optional<double> ink_limit;
    std::optional<int> filter;
    std::vector<std::pair<std::string, std::string>> spots;
    bool average_line_art = false;
    bool uncalibrated = false;  // No curves, limits, gains, light inks' shares or generated inks.
};

// In the order of rip::Intent and rip::Filter.
inline const std::vector<std::string> kIntentNames{"perceptual", "relative", "saturation", "absolute"};
inline const std::vector<std::string> kFilterNames{"nearest", "bilinear", "bicubic", "edge"};

struct LoadedPrinter {
    wire::Printer printer;  // With the content of every file that it names.
    std::optional<double> width_inches;
    double rate = 0;  // Nominal, in bytes a second, or 0.
    std::vector<std::string> files;
    std::vector<std::string> warnings;
};

/// A mistake in a file is reported with the file, the line, the key and what was expected.
LoadedPrinter load_printer(const PrinterRequest& request);

}  // namespace pressfeed::control
