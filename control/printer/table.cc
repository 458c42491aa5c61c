#include "control/printer/table.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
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
    return Table::Cell{value, percent, text.size() > 4 && text[text.size() - 4] == '.' && text[0] != '0'};
}

bool has_number(const Line& line) {
    return std::ranges::any_of(line.cells,
                               [](const std::string& cell) { return parse_cell(cell).has_value(); });
}

/// A title, a heading or a note. A row with a slip in its first number is not one.
bool is_prose(const Line& line) {
    return !has_number(line) ||
           std::ranges::count_if(line.cells[0], [](unsigned char c) { return c >= 'A' && c < 0xe2; }) > 2;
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

/// The last line above the numbers, joined with the one before if it has only units.
std::vector<std::string> read_headings(std::span<const Line> above) {
    if (above.empty() || above.back().cells.size() < 2) return {};
    const std::vector<std::string>& last = above.back().cells;
    const bool units = std::ranges::all_of(
        last, [](const std::string& cell) { return cell.find_first_not_of("%()[]#-") == std::string::npos; });
    std::vector<std::string> headings = units ? read_headings(above.first(above.size() - 1)) : last;
    for (std::size_t i = 0; units && i < std::min(last.size(), headings.size()); ++i)
        headings[i].append(last[i].find('%') == std::string::npos ? "" : " %");
    return headings;
}

/// Takes out the headed columns that have text and no number.
void drop_remarks(std::span<Line> rows, std::vector<std::string>& headings) {
    for (std::size_t column = headings.size(); column-- > 1 && headings.size() > 2;) {
        if (std::ranges::any_of(rows, [&](const Line& line) {
                return column < line.cells.size() && parse_cell(line.cells[column]);
            }))
            continue;
        headings.erase(headings.begin() + static_cast<std::ptrdiff_t>(column));
        for (Line& line : rows) {
            if (column < line.cells.size())
                line.cells.erase(line.cells.begin() + static_cast<std::ptrdiff_t>(column));
        }
    }
}

void move_key_first(std::span<Line> rows, std::vector<std::string>& headings,
                    const std::vector<std::string>& names) {
    const auto key = std::ranges::find_first_of(headings, names, {}, io::folded);
    const auto column = static_cast<std::size_t>(key - headings.begin());
    if (key == headings.end() || column == 0) return;
    std::rotate(headings.begin(), key, key + 1);
    for (Line& line : rows) {
        line.cells.resize(std::max(line.cells.size(), column + 1));
        const auto cell = line.cells.begin() + static_cast<std::ptrdiff_t>(column);
        std::rotate(line.cells.begin(), cell, cell + 1);
    }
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
    return decode_text(std::move(text));
}

std::string decode_text(std::string text) {
    const io::ConstBytes bytes(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return io::to_utf8(bytes, "UTF-16");
    return text.substr(text.starts_with("\ufeff") ? 3 : 0);
}

Table parse_table(const std::string& text, const TableShape& shape) {
    std::vector<Line> lines = split(text, find_separator(text));
    std::erase_if(lines,
                  [](const Line& line) { return line.cells[0].starts_with('#') && line.cells.size() == 1; });

    for (const Line& line : lines) {
        if (is_prose(line) &&
            std::count_if(line.cells.begin(), line.cells.end(), parse_cell) >= shape.least_row &&
            !line.cells[0].starts_with('#'))
            parse_row(line);
    }
    while (is_prose(lines.back())) lines.pop_back();
    lines.erase(lines.begin(),
                std::ranges::find_if(lines, [](const Line& line) { return line.cells.size() > 1; }));
    const auto first = std::ranges::find_if_not(lines, is_prose);
    Table table{read_headings({lines.begin(), first}), {}};
    drop_remarks({first, lines.end()}, table.headings);
    move_key_first({first, lines.end()}, table.headings, shape.key_headings);
    std::size_t columns = table.headings.size();
    for (const Line& line : std::span(first, lines.end())) {
        if (!table.headings.empty() && line.cells[0] == table.headings[0] && !has_number(line))
            continue;  // The headings again.
        table.rows.push_back(parse_row(line));
        if (!table.headings.empty() && line.cells.size() > table.headings.size())
            io::fail(
                "line {}: more values than headings; with decimal commas, separate the columns by semicolons",
                line.number);
        columns = std::max(columns, line.cells.size());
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
