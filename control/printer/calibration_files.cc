#include "control/printer/calibration_files.h"

#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "io/error.h"
#include "io/text.h"
#include "rip/source/source.h"

namespace pressfeed::control {
namespace {

constexpr std::uint32_t kMaxArraySide = 2048;
constexpr double kNoise = 0.005;  // A measured curve may fall by this much.

const std::map<std::string, std::string> kNames{
    {"c", "cyan"}, {"m", "magenta"}, {"y", "yellow"}, {"k", "black"},  {"o", "orange"},
    {"r", "red"},  {"g", "green"},   {"b", "blue"},   {"v", "violet"}, {"w", "white"}};

/// Argyll's letters, in which lower case is a light ink and a 1 before it a lighter one still.
std::string ink_for_letters(std::string letters) {
    if (letters.empty() || !kNames.contains(io::folded(letters.substr(letters.size() - 1)))) return letters;
    const std::string& name = kNames.at(io::folded(letters.substr(letters.size() - 1)));
    const std::string before = io::folded(letters.substr(0, letters.size() - 1));
    if (before == "1" || before == "ll") return "lightlight" + name;
    if (before == "2") return "medium" + name;
    if (before == "l") return "light" + name;
    return before.empty() ? name : letters;
}

Table parse_cal(std::string text) {
    std::erase(text, '\r');
    const std::unique_ptr<void, decltype(&cmsIT8Free)> it8(
        cmsIT8LoadFromMem(nullptr, text.data(), text.size()), cmsIT8Free);
    char** fields = nullptr;
    const int columns = it8 ? cmsIT8EnumDataFormat(it8.get(), &fields) : 0;
    if (columns < 2 || fields == nullptr || std::count(fields, fields + columns, nullptr) > 0)
        io::fail("a damaged .cal file");
    const char* colours = cmsIT8GetProperty(it8.get(), "COLOR_REP");
    if (colours == nullptr || std::strstr(colours, "RGB") == colours + (*colours == 'i' ? 1 : 0) ||
        std::strcmp(colours, "W") == 0)
        io::fail("this .cal file is for {}, not for inks", colours == nullptr ? "no COLOR_REP" : colours);

    // By place, since Little CMS finds fields whatever their letter case.
    Table table;
    for (const std::string_view field : std::span(fields, columns)) {
        const std::string letters(field.substr(field.find('_') + 1));
        table.headings.push_back(
            ink_for_letters(letters.size() == 1 && std::islower(letters[0]) != 0 ? "l" + letters : letters));
    }
    const auto first_line =
        static_cast<int>(std::ranges::count(text.substr(0, text.rfind("BEGIN_DATA\n")), '\n')) + 2;
    for (int row = 0; row < cmsIT8GetPropertyDbl(it8.get(), "NUMBER_OF_SETS"); ++row) {
        table.rows.push_back({first_line + row, {}});
        for (int column = 0; column < columns; ++column) {
            const char* cell = cmsIT8GetDataRowCol(it8.get(), row, column);
            if (cell == nullptr || std::isdigit(cell[*cell == '-' ? 1 : 0]) == 0)
                io::fail("line {}: expected {} numbers", first_line + row, columns);
            table.rows.back().cells.emplace_back(
                Table::Cell{cmsIT8GetDataRowColDbl(it8.get(), row, column), false});
        }
    }
    if (table.rows.empty()) io::fail("a .cal file with no rows");
    return table;
}

/// The column that is headed by the ink's name or letters. A lone column that names no colour serves any ink.
std::optional<std::size_t> column_for(const Table& table, const std::string& ink) {
    std::optional<std::size_t> found;
    bool names_colour = false;
    for (std::size_t column = 1; column < table.headings.size(); ++column) {
        std::string heading = table.headings[column].substr(0, table.headings[column].find_first_of("([%"));
        std::erase(heading, ' ');
        // In "C M Y K c m", the small letters are light inks.
        const std::string capital(1, static_cast<char>(std::toupper(static_cast<unsigned char>(heading[0]))));
        if (heading.size() == 1 && heading != capital && std::ranges::count(table.headings, capital) > 0)
            heading.insert(0, 1, 'l');
        const std::string name = io::folded(ink_for_letters(heading));
        names_colour =
            names_colour || std::ranges::any_of(kNames, [&](const auto& colour) {
                return name == colour.second || (name.starts_with("light") && name.ends_with(colour.second));
            });
        if (name != io::folded(ink) && io::folded(heading) != io::folded(ink)) continue;
        if (found) io::fail("two columns are for {}", ink);
        found = column;
    }
    return !found && !names_colour && table.headings.size() == 2 ? 1 : found;
}

}  // namespace

rip::Curve make_curve(const Table& table, std::size_t column) {
    const auto input = [](const Table::Row& row) { return row.cells[0].value_or(Table::Cell{}).value; };
    const double top = input(table.rows.back());
    if (top != 1 && top != 100 && top != 255 && top != 65535)
        io::fail("line {}: the first column ends at {}; expected 1, 100, 255 or 65535",
                 table.rows.back().line, top);
    const bool in_percent = table.headings[column].find('%') != std::string::npos && top != 1;
    rip::Curve curve{{{0, 0}}};
    for (const Table::Row& row : table.rows) {
        const std::optional<Table::Cell>& cell = row.cells[column];
        if (!cell) continue;
        const double output = cell->value / (cell->percent || in_percent ? 100 : top);
        if (input(row) < 0 || output < -kNoise || output > 1 + kNoise)
            io::fail("line {}: expected values from 0 to {}, not {} and {}", row.line, top, input(row),
                     cell->value);
        if (output < curve.points.back().second - kNoise)
            io::fail("line {}: the curve falls to {}; more tone must never give less ink", row.line,
                     cell->value);
        if (input(row) > 0)
            curve.points.emplace_back(input(row) / top, std::clamp(output, curve.points.back().second, 1.0));
    }
    if (curve.points.back().first < 1)
        io::fail("line {}: expected a value for the solid", table.rows.back().line);
    if (curve.points.back().second <= 0.05)
        io::fail("line {}: a solid would get almost no ink; all columns must be on the scale of the first",
                 table.rows.back().line);
    return curve;
}

const Table& CalibrationFiles::table(const std::string& path) {
    if (!tables_.contains(path)) {
        const std::string text = read_text_file(path);
        tables_[path] =
            text.find("BEGIN_DATA_FORMAT") != std::string::npos ? parse_cal(text) : parse_table(text);
    }
    return tables_[path];
}

std::optional<rip::Curve> CalibrationFiles::curve(const std::string& path, const std::string& ink) {
    return io::naming(path, [&] {
        const auto column = column_for(table(path), ink);
        return column ? std::optional(make_curve(table(path), *column)) : std::nullopt;
    });
}

std::optional<std::vector<float>> CalibrationFiles::gains(const std::string& path, const std::string& ink) {
    return io::naming(path, [&]() -> std::optional<std::vector<float>> {
        const std::vector<Table::Row>& rows = table(path).rows;
        const auto column = column_for(table(path), ink);
        if (!column) return std::nullopt;
        const auto number = [](const Table::Row& row) { return row.cells[0].value_or(Table::Cell{}).value; };
        const bool all_percent = table(path).headings[*column].find('%') != std::string::npos ||
                                 std::ranges::none_of(rows, [&](const Table::Row& row) {
                                     const auto& cell = row.cells[*column];
                                     return cell && cell->value > 0 && cell->value < 20;
                                 });
        const double first = number(rows.front()) == 0 ? 0 : 1;
        std::vector<float> gains;
        for (const Table::Row& row : rows) {
            if (number(row) < 0 || number(row) > rip::kMaxWidth || number(row) != std::floor(number(row)) ||
                row.cells[0].value_or(Table::Cell{}).maybe_thousands)
                io::fail("line {}: expected a nozzle's whole number, without a thousands mark", row.line);
            const Table::Cell cell = row.cells[*column].value_or(Table::Cell{100, true});
            const double gain = cell.value / (cell.percent || all_percent ? 100 : 1);
            if (gain < 0 || gain > 2)
                io::fail("line {}: expected a gain from 0 to 2, or to 200%, not {}", row.line, cell.value);
            gains.resize(static_cast<std::size_t>(number(row) - first) + 1, 1);
            gains.back() = static_cast<float>(gain);
        }
        return gains;
    });
}

rip::ThresholdArray CalibrationFiles::thresholds(const std::string& path) {
    return io::naming(path, [&] {
        const auto file = std::make_shared<io::InputFile>(path);
        const rip::Source source(file, rip::list_images(file).front());
        const rip::Image& image = source.image();
        if (image.space != rip::ColourSpace::grey || image.line_art ||
            std::max(image.size.width, image.size.height) > kMaxArraySide)
            io::fail("expected an 8- or 16-bit grey image of at most {0} x {0} pixels", kMaxArraySide);
        rip::ThresholdArray array{image.size, {}};
        const std::unique_ptr<rip::RowReader> reader = source.reader();
        for (std::uint32_t y = 0; y < image.size.height; ++y) {
            const std::uint8_t* row = reader->row(y);
            for (std::size_t x = 0; x < image.size.width; ++x, row += image.pixel_bytes())
                array.values.push_back(image.deep ? *reinterpret_cast<const std::uint16_t*>(row) : *row);
        }
        return array;
    });
}

}  // namespace pressfeed::control
