#pragma once
#include <map>

#include "control/printer/table.h"
#include "rip/settings.h"

namespace pressfeed::control {

/// Reads the files that a printer file names, each once. Errors name the file.
class CalibrationFiles {
public:
    /// From an Argyll .cal or a table. Absent if it has no column for this ink.
    std::optional<rip::Curve> curve(const std::string& path, const std::string& ink);
    std::optional<std::vector<float>> gains(const std::string& path, const std::string& ink);
    static rip::ThresholdArray thresholds(const std::string& path);

private:
    const Table& table(const std::string& path);

    std::map<std::string, Table> tables_;
};

/// One column of a table as a curve that starts at paper and never falls.
rip::Curve make_curve(const Table& table, std::size_t column);

}  // namespace pressfeed::control
