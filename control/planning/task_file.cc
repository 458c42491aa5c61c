#include "control/planning/task_file.h"

#include "control/printer/table.h"
#include "io/error.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

std::optional<std::size_t> find_column(const std::vector<std::string>& headings,
                                       std::initializer_list<std::string_view> words) {
    for (std::size_t column = 1; column < headings.size(); ++column) {
        const std::string heading = io::folded(headings[column]);
        if (std::ranges::any_of(words, [&](std::string_view word) { return heading.starts_with(word); }))
            return column;
    }
    return std::nullopt;
}

struct Columns {
    explicit Columns(const std::vector<std::string>& headings) : priority(find_column(headings, {"prio"})) {
        if (std::ranges::any_of(headings, [](const std::string& heading) { return !heading.empty(); })) {
            deadline = find_column(headings, {"deadline", "due"}).value_or(0);
            arrival = find_column(headings, {"arriv", "release", "submit"}).value_or(0);
            if (deadline == 0 || arrival == 0)
                io::fail("its headings must include 'deadline' and 'arrival'; or leave them all out");
        }
        for (std::size_t column = 1; column < headings.size(); ++column) {
            for (const char* unit : {"(min", "[min", "(h)", "[h]", "(hour", "(ms", "[ms", "(day"}) {
                if (io::folded(headings[column]).find(unit) != std::string::npos)
                    io::fail("the column '{}' must be in seconds", headings[column]);
            }
            if (column != deadline && column != arrival && column != priority) units.push_back(column);
        }
    }

    std::size_t deadline = 1;
    std::size_t arrival = 2;
    std::optional<std::size_t> priority;
    std::vector<std::size_t> units;
};

double number_in(const Table::Row& row, std::size_t column, const std::string& what, double least,
                 double most = 1e12) {
    const std::optional<Table::Cell>& cell = row.cells[column];
    if (!cell) io::fail("line {}: {} is missing", row.line, what);
    if (cell->maybe_thousands)
        io::fail(
            "line {}: {} could be {} or {}; write it without a thousands mark, or with more or fewer "
            "decimals",
            row.line, what, cell->value, std::round(cell->value * 1000));
    if (cell->percent || cell->value < least || cell->value > most)
        io::fail("line {}: {} must be a plain number from {} to {:g}", row.line, what, least, most);
    return cell->value;
}

/// Without headings, most rows say how many columns there are.
void refuse_stray_columns(const Table& table) {
    const auto has_last = [](const Table::Row& row) { return row.cells.back().has_value(); };
    if (table.headings.back().empty() &&
        2 * std::ranges::count_if(table.rows, has_last) < std::ssize(table.rows))
        io::fail("line {}: it has more numbers than the other rows",
                 std::ranges::find_if(table.rows, has_last)->line);
}

Workload workload_of(const Table& table) {
    refuse_stray_columns(table);
    const Columns columns(table.headings);
    if (columns.units.empty())
        io::fail("line {}: expected an id, a deadline, an arrival, and seconds on each unit",
                 table.rows[0].line);
    if (table.rows.size() > kMaxTasks || columns.units.size() > kMaxUnits)
        io::fail("a task file has at most {} tasks and {} units", kMaxTasks, kMaxUnits);
    Workload workload;
    for (const std::size_t column : columns.units) {
        const std::string& heading = table.headings[column];
        workload.units.push_back(heading.empty() ? fmt::format("unit {}", workload.units.size() + 1)
                                                 : heading);
    }
    for (const Table::Row& row : table.rows) {
        const double id = number_in(row, 0, "the id", 0);
        if (id != std::floor(id)) io::fail("line {}: the id must be a whole number", row.line);
        Task& task = workload.tasks.emplace_back(Task{static_cast<std::uint64_t>(id),
                                                      number_in(row, columns.arrival, "the arrival", 0),
                                                      number_in(row, columns.deadline, "the deadline", 0)});
        const double priority = columns.priority && row.cells[*columns.priority]
                                    ? number_in(row, *columns.priority, "the priority", -100, 100)
                                    : 0;
        if (priority != std::floor(priority))
            io::fail("line {}: the priority must be a whole number", row.line);
        task.priority = static_cast<int>(priority);
        for (const std::size_t column : columns.units)
            task.seconds.push_back(
                number_in(row, column, "the time on " + workload.units[task.seconds.size()], 0));
    }
    return workload;
}

}  // namespace

Workload read_task_file(const std::string& path) {
    return io::naming(path, [&] {
        return workload_of(parse_table(read_text_file(path), {4, {"id", "task", "job"}}));
    });
}

}  // namespace pressfeed::control
