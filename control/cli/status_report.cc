#include "control/cli/status_report.h"

#include <fmt/format.h>

#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "control/protocol/account.h"

namespace pressfeed::control {
namespace {

using Row = std::vector<std::string>;

std::string table_of(std::vector<Row> rows) {
    std::vector<std::size_t> widths(rows[0].size());
    for (Row& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], (row[column] = printable(row[column])).size());
    }
    std::string text;
    for (const Row& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column)
            text += fmt::format("{:{}}", row[column], widths[column] + 2);
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string rate_text(double rate) { return rate < 1024 ? "-" : format_bytes(rate) + "/s"; }
const char* kind_of(const wire::NodeStatus& node) {
    return node.facts().consumer() ? "consumer" : "producer";
}

template <typename Names>
Row list_of(const Names& names) {
    return {names.begin(), names.end()};
}

}  // namespace

std::string status_json(const wire::Answer& status) {
    Json json{{"nodes", Json::array()}, {"jobs", Json::array()}};
    for (const wire::NodeStatus& node : status.nodes()) {
        json["nodes"].push_back({{"name", node.name()},
                                 {"kind", kind_of(node)},
                                 {"state", node.state()},
                                 {"rack", node.facts().rack()},
                                 {"host", node.facts().host()},
                                 {"threads", node.facts().threads()},
                                 {"capacity", node.capacity()},
                                 {"bandwidth", node.facts().bandwidth()},
                                 {"reserved", node.reserved()},
                                 {"allocated", node.allocated()},
                                 {"rate", node.rate()}});
    }
    for (const wire::JobStatus& job : status.jobs()) {
        Json legs = Json::array();
        for (const wire::LegStatus& leg : job.legs()) {
            legs.push_back({{"consumer", leg.consumer()},
                            {"producers", list_of(leg.producers())},
                            {"spares", list_of(leg.spares())},
                            {"ring_fill", leg.ring_fill()},
                            {"ring_depth", leg.ring_depth()}});
        }
        json["jobs"].push_back({{"number", job.number()},
                                {"name", job.name()},
                                {"state", job.state()},
                                {"pages", job.pages()},
                                {"pages_done", job.pages_done()},
                                {"bytes", job.bytes()},
                                {"bytes_done", job.bytes_done()},
                                {"asked_rate", job.asked_rate()},
                                {"rate", job.rate()},
                                {"retried_bands", job.retried_bands()},
                                {"legs", legs}});
        if (!job.error().empty()) json["jobs"].back()["error"] = job.error();
    }
    return to_text(json);
}

std::string status_table(const wire::Answer& status) {
    std::vector<Row> nodes{
        {"NODE", "KIND", "STATE", "RACK", "HOST", "CAPACITY", "RESERVED", "ALLOCATED", "RATE"}};
    for (const wire::NodeStatus& node : status.nodes()) {
        nodes.push_back({node.name(), kind_of(node), node.state(), node.facts().rack(), node.facts().host(),
                         rate_text(node.capacity()), rate_text(node.reserved()), rate_text(node.allocated()),
                         rate_text(node.rate())});
    }
    std::vector<Row> jobs{{"JOB", "FILE", "STATE", "PAGES", "RATE", "TO", "RING", "FROM, OR WHY IT FAILED"}};
    for (const wire::JobStatus& job : status.jobs()) {
        Row row{std::to_string(job.number()), job.name(), job.state(),
                fmt::format("{}/{}", job.pages_done(), job.pages()), rate_text(job.rate())};
        for (const wire::LegStatus& leg : job.legs()) {
            row.insert(
                row.end(),
                {leg.consumer(),
                 leg.ring_depth() == 0 ? "-" : fmt::format("{}/{}", leg.ring_fill(), leg.ring_depth()),
                 job.state() == "failed" ? job.error() : fmt::to_string(fmt::join(leg.producers(), ", "))});
            jobs.push_back(std::exchange(row, Row(5)));
        }
    }
    std::string text = fmt::format("{}\n{}", table_of(std::move(nodes)), table_of(std::move(jobs)));
    text.pop_back();
    return text;
}

}  // namespace pressfeed::control
