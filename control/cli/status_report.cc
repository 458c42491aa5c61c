#include "control/cli/status_report.h"

#include <fmt/format.h>

#include <set>

#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "control/forecast/features.h"
#include "control/planning/finish_times.h"
#include "control/protocol/account.h"

namespace pressfeed::control {
namespace {

using Times = std::map<std::uint32_t, double>;

std::string rate_text(double rate) { return rate < 1024 ? "-" : format_bytes(rate) + "/s"; }
std::string size_text(std::uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); }
const char* kind_of(const wire::NodeStatus& node) {
    return node.facts().consumer() ? "consumer" : "producer";
}
const char* mode_of(bool queued) { return queued ? "queued" : "direct"; }

template <typename Names>
Row list_of(const Names& names) {
    return {names.begin(), names.end()};
}

/// Each host counts once, however many nodes it has.
struct Rack {
    std::map<std::string, wire::Host> hosts;
    double capacity = 0;
    double booked = 0;

    template <typename Number>
    [[nodiscard]] Number sum(Number (wire::Host::*fact)() const) const {
        Number total = 0;
        for (const auto& [name, host] : hosts) total += (host.*fact)();
        return total;
    }
};

std::map<std::string, Rack> racks_of(const wire::Answer& status) {
    std::map<std::string, Rack> racks;
    for (const wire::NodeStatus& node : status.nodes()) {
        Rack& rack = racks[node.facts().rack()];
        wire::Host& host = rack.hosts[node.facts().host()];
        if (node.facts().about().processors() >= host.processors()) host = node.facts().about();
        rack.capacity += node.capacity();
        rack.booked += node.reserved() + node.allocated();
    }
    return racks;
}

/// By how much it is, or will be, later than its deadline. Empty if that does not apply or is not known.
std::optional<double> lateness(const wire::Answer& status, const wire::JobStatus& job, const Times& times) {
    if (job.deadline_seconds() == 0 || (job.state() != "done" && !times.contains(job.number())))
        return std::nullopt;
    return (job.state() == "done" ? job.ended() : status.now() + times.at(job.number())) - job.arrival() -
           job.deadline_seconds();
}

Json node_json(const wire::NodeStatus& node) {
    const wire::Register& facts = node.facts();
    const wire::Host& host = facts.about();
    Json json{{"name", node.name()},
              {"kind", kind_of(node)},
              {"state", node.state()},
              {"rack", facts.rack()},
              {"host", facts.host()},
              {"pools", list_of(facts.pools())},
              {"threads", facts.threads()},
              {"capacity", node.capacity()},
              {"bandwidth", facts.bandwidth()},
              {"reserved", node.reserved()},
              {"allocated", node.allocated()},
              {"rate", node.rate()},
              {"cpu", host.cpu()},
              {"processors", host.processors()},
              {"memory", host.memory()},
              {"free_memory", host.free_memory()},
              {"free_disk", host.free_disk()},
              {"load", host.load()},
              {"versions", std::map(host.versions().begin(), host.versions().end())},
              {"reference_seconds", host.reference_seconds()}};
    if (facts.has_tuning())
        json["tuning"] = {{"fetch", mode_of(facts.tuning().fetch_queued())},
                          {"seal", mode_of(facts.tuning().seal_queued())},
                          {"in_flight", facts.tuning().in_flight()},
                          {"searching", facts.tuning().searching()}};
    return json;
}

Json job_json(const wire::Answer& status, const wire::JobStatus& job, const Times& times) {
    Json legs = Json::array();
    for (const wire::LegStatus& leg : job.legs()) {
        legs.push_back({{"consumer", leg.consumer()},
                        {"producers", list_of(leg.producers())},
                        {"spares", list_of(leg.spares())},
                        {"ring_fill", leg.ring_fill()},
                        {"ring_depth", leg.ring_depth()}});
    }
    Json json{{"number", job.number()},
              {"name", job.name()},
              {"state", job.state()},
              {"priority", job.priority()},
              {"pages", job.pages()},
              {"pages_done", job.pages_done()},
              {"bytes", job.bytes()},
              {"bytes_done", job.bytes_done()},
              {"asked_rate", job.asked_rate()},
              {"rate", job.rate()},
              {"retried_bands", job.retried_bands()},
              {"arrived_at", job.arrival()},
              {"legs", legs}};
    if (job.ended() > 0) json["ended_at"] = job.ended();
    if (job.deadline_seconds() > 0) json["due_at"] = job.arrival() + job.deadline_seconds();
    if (times.contains(job.number())) json["seconds_left"] = times.at(job.number());
    if (const std::optional<double> late = lateness(status, job, times)) json["late"] = *late > 0;
    if (!job.waits_for().empty()) json["waits_for"] = job.waits_for();
    if (!job.error().empty()) json["error"] = job.error();
    return json;
}

std::string node_table(const wire::Answer& status) {
    std::vector<Row> rows{
        {"NODE", "KIND", "STATE", "HOST", "CAPACITY", "RESERVED", "ALLOCATED", "RATE", "POOLS, OR TUNING"}};
    for (const wire::NodeStatus& node : status.nodes()) {
        const wire::Tuning& tuning = node.facts().tuning();
        rows.push_back({node.name(), kind_of(node), node.state(), node.facts().host(),
                        rate_text(node.capacity()), rate_text(node.reserved()), rate_text(node.allocated()),
                        rate_text(node.rate()),
                        node.facts().has_tuning()
                            ? fmt::format("fetch {}, seal {}, {} in flight{}", mode_of(tuning.fetch_queued()),
                                          mode_of(tuning.seal_queued()), tuning.in_flight(),
                                          tuning.searching() ? ", searching" : "")
                            : fmt::to_string(fmt::join(node.facts().pools(), ", "))});
    }
    return table_of(std::move(rows));
}

std::string host_table(const wire::Answer& status) {
    using Host = wire::Host;
    std::vector<Row> rows{
        {"RACK", "HOST", "CPUS", "LOAD", "MEMORY", "FREE", "FREE DISK", "REFERENCE", "VERSIONS"}};
    for (const auto& [name, rack] : racks_of(status)) {
        for (const auto& [host_name, host] : rack.hosts) {
            std::string versions;
            for (const auto& [part, version] : std::map(host.versions().begin(), host.versions().end()))
                versions += fmt::format("{} {}, ", part, version);
            rows.push_back(
                {name, host_name, std::to_string(host.processors()), fmt::format("{:.1f}", host.load()),
                 size_text(host.memory()), size_text(host.free_memory()), size_text(host.free_disk()),
                 fmt::format("{:.1f} ms", 1000 * host.reference_seconds()), versions + host.cpu()});
        }
        rows.push_back({name, "(all)", std::to_string(rack.sum(&Host::processors)),
                        fmt::format("{:.1f}", rack.sum(&Host::load)), size_text(rack.sum(&Host::memory)),
                        size_text(rack.sum(&Host::free_memory)), size_text(rack.sum(&Host::free_disk)),
                        rate_text(rack.capacity)});
    }
    return table_of(std::move(rows));
}

std::string job_table(const wire::Answer& status) {
    const Times times = finish_times(status);
    std::vector<Row> rows{
        {"JOB", "FILE", "STATE", "PAGES", "LEFT", "DEADLINE", "RATE", "TO", "RING", "FROM, OR WHY NOT"}};
    for (const wire::JobStatus& job : status.jobs()) {
        const std::optional<double> late = lateness(status, job, times);
        Row row{
            std::to_string(job.number()),
            job.name(),
            job.state(),
            fmt::format("{}/{}", job.pages_done(), job.pages()),
            times.contains(job.number()) ? format_seconds(times.at(job.number())) : "-",
            late ? fmt::format("{} {}", format_seconds(std::abs(*late)), *late > 0 ? "late" : "early") : "-",
            rate_text(job.rate())};
        for (const wire::LegStatus& leg : job.legs()) {
            row.insert(row.end(),
                       {leg.consumer(),
                        leg.ring_depth() == 0 ? "-" : fmt::format("{}/{}", leg.ring_fill(), leg.ring_depth()),
                        job.state() == "failed"    ? job.error()
                        : !job.waits_for().empty() ? "waits for " + job.waits_for()
                                                   : fmt::to_string(fmt::join(leg.producers(), ", "))});
            rows.push_back(std::exchange(row, Row(7)));
        }
    }
    return table_of(std::move(rows));
}

}  // namespace

std::string status_json(const wire::Answer& status) {
    using Host = wire::Host;
    Json json{{"policy", status.policy()},
              {"wanted_producers", status.wanted_producers()},
              {"nodes", Json::array()},
              {"racks", Json::array()},
              {"jobs", Json::array()}};
    for (const wire::NodeStatus& node : status.nodes()) json["nodes"].push_back(node_json(node));
    for (const auto& [name, rack] : racks_of(status)) {
        json["racks"].push_back({{"name", name},
                                 {"hosts", rack.hosts.size()},
                                 {"processors", rack.sum(&Host::processors)},
                                 {"load", rack.sum(&Host::load)},
                                 {"memory", rack.sum(&Host::memory)},
                                 {"free_memory", rack.sum(&Host::free_memory)},
                                 {"free_disk", rack.sum(&Host::free_disk)},
                                 {"capacity", rack.capacity},
                                 {"booked", rack.booked}});
    }
    const Times times = finish_times(status);
    for (const wire::JobStatus& job : status.jobs()) json["jobs"].push_back(job_json(status, job, times));
    if (!status.journal_trouble().empty()) json["journal_trouble"] = status.journal_trouble();
    json["forecasts"]["learned_jobs"] = status.learned_jobs();
    for (std::size_t i = 0; i < std::min<std::size_t>(kFeatures, status.feature_seconds_size()); ++i)
        json["forecasts"]["seconds_for_each"][kFeatureFacts.at(i).name] =
            status.feature_seconds(static_cast<int>(i));
    return to_text(json);
}

std::string status_table(const wire::Answer& status) {
    return fmt::format(
        "policy {}; {} producer(s) wanted; forecasts have learned from {} job(s){}\n\n{}\n\n{}\n\n{}",
        status.policy(), status.wanted_producers(), status.learned_jobs(),
        status.journal_trouble().empty()
            ? ""
            : "\nTHE JOURNAL CANNOT BE WRITTEN: " + printable(status.journal_trouble()),
        host_table(status), node_table(status), job_table(status));
}

}  // namespace pressfeed::control
