#pragma once
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace pressfeed::control {

/// One for each line. The file may be a pipe. Throws UsageError.
std::vector<std::string> read_passwords(const std::string& path);

/// The passwords to try on `document`: those that are `given` or, with none, what is typed at a terminal.
std::function<std::optional<std::string>()> passwords_for(const std::string& document,
                                                          const std::vector<std::string>& given);

}  // namespace pressfeed::control
