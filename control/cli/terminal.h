#pragma once
#include <string>
#include <vector>

namespace pressfeed::control {

constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;

/// Text from a file or its name, which can then no longer steer the terminal.
std::string printable(const std::string& text);
/// Writes "pressfeed: <text>" to standard error, printably.
void tell(const std::string& text);
/// Writes a line to standard output, or throws.
void output(const std::string& line);

using Row = std::vector<std::string>;
/// In columns, under its first row, and with no line end after the last.
std::string table_of(std::vector<Row> rows);

}  // namespace pressfeed::control
