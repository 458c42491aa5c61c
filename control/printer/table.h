#pragma once
#include <optional>
#include <string>
#include <vector>

namespace pressfeed::control {

/// A small text file, without any byte order mark. Errors do not name it.
std::string read_text_file(const std::string& path);
/// The same, of its bytes.
std::string decode_text(std::string text);

/// Numbers in columns, as a spreadsheet saves them. The first column says what each row is for.
struct Table {
    struct Cell {
        double value;
        bool percent;
        bool maybe_thousands = false;  // Such as 1.000 or 2,048.
    };
    struct Row {
        int line;
        std::vector<std::optional<Cell>>
            cells;  // As many as there are headings, and the first is never empty.
    };

    std::vector<std::string> headings;  // Each is empty if the file has none.
    std::vector<Row> rows;              // Sorted by their first cells, which all differ.
};

struct TableShape {
    int least_row = 1 << 30;                // A line with so many numbers is no title or note.
    std::vector<std::string> key_headings;  // Folded. A column with one of them counts as the first.
};

/// Finds the separator and the decimal mark, and skips titles, notes and empty rows. Errors give the line.
Table parse_table(const std::string& text, const TableShape& shape = {});

}  // namespace pressfeed::control
