#include "control/printer/table.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>

#include "io/error.h"
#include "io/file/input_file.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

constexpr std::uint64_t kMaxTextBytes = 64 << 20;

struct Line {
    int number;
    std::vector<std::string> cells;
};

std::string trimmed(std::string cell) {
    for (const std::string_view space : {"\u00a0", "\u202f"}) {
        for (std::size_t at = 0; (at = cell.find(space, at)) != std::string::npos;)
            cell.erase(at + 1, space.size() - 1)[at] = ' ';
    }
    cell.erase(0, cell.find_first_not_of(" \t"));
    cell.erase(cell.find_last_not_of(" \t") + 1);
    return cell;
}

/// Lines with something in them. Quotes protect separators, and a run of spaces is one separator.
std::vector<Line> split(const std::string& text, char separator) {
    std::vector<Line> lines;
    Line line{1, {}};
    std::string cell;
    bool quoted = false;
    for (std::size_t i = 0; i <= text.size(); ++i) {
        const char c = i < text.size() ? text[i] : '\n';
        if (c == '\r' && text[i + 1] == '\n') continue;
        const bool ends_line = c == '\n' || c == '\r';
        const bool separates = c == separator || (separator == ' ' && c == '\t');
        if (c == '"') {
            quoted = !quoted;
        } else if (!ends_line && (quoted || !separates)) {
            cell += c;
        } else if (separator != ' ' || !cell.empty()) {
            line.cells.push_back(trimmed(std::exchange(cell, {})));
        }
        if (!ends_line) continue;
        while (!line.cells.empty() && line.cells.back().empty()) line.cells.pop_back();
        const int number = line.number;
        if (!line.cells.empty()) lines.push_back(std::move(line));
        line = {number + 1, {}};
        quoted = false;
    }
    // Empty columns on the left.
    std::ptrdiff_t margin = 1 << 30;
    for (const Line& each : lines) {
        if (each.cells.size() > 1)
            margin = std::min(margin, std::ranges::find_if(each.cells, [](const std::string& any) {
                                          return !any.empty();
                                      }) - each.cells.begin());
    }
    for (Line& each : lines)
        each.cells.erase(each.cells.begin(),
                         each.cells.begin() + std::min(margin, std::ssize(each.cells) - 1));
    return lines;
}

std::optional<Table::Cell> parse_cell(std::string text) {
    std::erase(text, ' ');
    const bool percent = text.ends_with('%');
    if (percent) text.pop_back();
    if (text.starts_with('+') || text.starts_with('\'')) text.erase(0, 1);
    std::ranges::replace(text, ',', '.');
    double value = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || *rest != '\0' || !std::isfinite(value)) return std::nullopt;
    return Table::Cell{value, percent};
}

bool is_data(const Line& line) { return parse_cell(line.cells[0]).has_value(); }

// The comma comes after the others, since beside one of those it is the decimal mark.
char find_separator(const std::string& text) {
    char best = 0;
    std::ptrdiff_t most = 0;
    for (const char separator : {';', '\t', '|', ' ', ','}) {
        const auto rows =
            std::ranges::count_if(split(text.substr(0, 8 << 10), separator), [](const Line& line) {
                return is_data(line) && !line.cells[0].ends_with(',') &&
                       std::count_if(line.cells.begin(), line.cells.end(), parse_cell) > 1;
            });
        if (rows > most) std::tie(most, best) = std::pair(rows, separator);
    }
    if (most == 0) io::fail("expected rows of at least two numbers, as a spreadsheet saves them in CSV");
    return best;
}

Table::Row parse_row(const Line& line) {
    Table::Row row{line.number, {}};
    for (const std::string& text : line.cells) {
        row.cells.push_back(parse_cell(text));
        if (!row.cells.back() && (!text.empty() || row.cells.size() == 1))
            io::fail("line {}: expected a number, not '{}'", line.number, text);
    }
    return row;
}

}  // namespace

std::string read_text_file(const std::string& path) {
    const io::InputFile file(path);
    if (file.size() > kMaxTextBytes) io::fail("larger than the limit of {} MiB", kMaxTextBytes >> 20);
    std::string text(file.size(), '\0');
    const io::Bytes bytes(reinterpret_cast<std::uint8_t*>(text.data()), text.size());
    file.read(0, bytes);
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return io::to_utf8(bytes, "UTF-16");
    return text.substr(text.starts_with("\ufeff") ? 3 : 0);
}

Table parse_table(const std::string& text) {
    std::vector<Line> lines = split(text, find_separator(text));
    std::erase_if(lines,
                  [](const Line& line) { return line.cells[0].starts_with('#') && line.cells.size() == 1; });

    const auto first =
        std::ranges::find_if(lines, [](const Line& line) { return is_data(line) && line.cells.size() > 1; });
    Table table;
    if (first != lines.begin() && first[-1].cells.size() > 1) table.headings = first[-1].cells;
    // A note below the table has no number in it. A mistyped row has.
    while (std::ranges::none_of(lines.back().cells,
                                [](const std::string& cell) { return parse_cell(cell).has_value(); }))
        lines.pop_back();
    std::size_t columns = table.headings.size();
    for (auto line = first; line != lines.end(); ++line) {
        if (line->cells == table.headings) continue;
        table.rows.push_back(parse_row(*line));
        if (!table.headings.empty() && line->cells.size() > table.headings.size())
            io::fail(
                "line {}: more values than headings; with decimal commas, separate the columns by semicolons",
                line->number);
        columns = std::max(columns, line->cells.size());
    }
    table.headings.resize(columns);
    for (Table::Row& row : table.rows) row.cells.resize(columns);

    const auto key = [](const Table::Row& row) { return row.cells[0].value_or(Table::Cell{}).value; };
    std::ranges::stable_sort(table.rows, {}, key);
    if (const auto twice = std::ranges::adjacent_find(table.rows, {}, key); twice != table.rows.end())
        io::fail("line {}: {} is in line {} already", twice[1].line, key(*twice), twice->line);
    return table;
}

}  // namespace pressfeed::control
