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

std::string table_of(std::vector<Row> rows) {
    std::vector<std::size_t> widths(rows[0].size());
    for (Row& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], (row[column] = printable(row[column])).size());
    }
    std::string text;
    for (const Row& row : rows) {
        if (!text.empty()) text += '\n';
        for (std::size_t column = 0; column < row.size(); ++column)
            text += fmt::format("{:{}}", row[column], widths[column] + 2);
        text.erase(text.find_last_not_of(' ') + 1);
    }
    return text;
}

}  // namespace pressfeed::control
