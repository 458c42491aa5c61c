#include "control/cli/passwords.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "control/printer/table.h"

namespace pressfeed::control {

std::vector<std::string> read_passwords(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw UsageError(fmt::format("{}: {}", path, std::strerror(errno)));
    std::string bytes(64 << 10, '\0');
    bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
    if (file.good()) throw UsageError(path + ": it is over 64 KiB, and so no list of passwords");
    std::string text = decode_text(bytes);
    std::ranges::replace(text, '\r', '\n');
    std::istringstream lines(text);
    std::vector<std::string> passwords;
    for (std::string line; std::getline(lines, line);) {
        if (line.empty()) continue;
        passwords.push_back(line);
        // A space at either end is more often a slip than a part of it.
        line.erase(line.find_last_not_of(" \t") + 1).erase(0, line.find_first_not_of(" \t"));
        if (line != passwords.back()) passwords.push_back(line);
    }
    if (passwords.empty()) throw UsageError(path + ": it holds no password");
    return passwords;
}

std::function<std::optional<std::string>()> passwords_for(const std::string& document,
                                                          const std::vector<std::string>& given) {
    constexpr std::size_t kPrompts = 3;
    return [&document, &given, tried = std::size_t{0}]() mutable -> std::optional<std::string> {
        if (tried < given.size()) return given[tried++];
        if (!given.empty() || isatty(STDIN_FILENO) == 0 || tried++ == kPrompts) return std::nullopt;
        const char* typed = getpass(fmt::format("Password for {}: ", printable(document)).c_str());
        return typed == nullptr ? std::nullopt : std::optional<std::string>(typed);
    };
}

}  // namespace pressfeed::control
