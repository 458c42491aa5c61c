#include "control/cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include "io/file/descriptor.h"

namespace pressfeed::control {

std::string printable(const std::string& text) {
    std::string safe;
    for (const unsigned char c : text)
        safe += std::iscntrl(c) != 0 ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
    return safe;
}

void tell(const std::string& text) {
    std::fputs(fmt::format("pressfeed: {}\n", printable(text)).c_str(), stderr);
}

void output(const std::string& line) {
    const std::string text = line + '\n';
    io::write_all(STDOUT_FILENO, {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()},
                  "standard output");
}

}  // namespace pressfeed::control
