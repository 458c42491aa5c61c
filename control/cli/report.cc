#include "control/cli/report.h"

#include <fmt/core.h>

#include "control/cli/units.h"
#include "control/protocol/account.h"
#include "control/protocol/job.h"

namespace pressfeed::control {
namespace {

Json describe_outcome(const std::string& error, std::uint64_t bytes) {
    Json json{{"ok", error.empty()}, {"bytes", bytes}};
    if (!error.empty()) json["error"] = error;
    return json;
}

/// Each consumer's part of a finished job, as that stored it.
std::vector<std::pair<wire::Job, wire::Finished>> parts_of(const Report& report) {
    if (!report.job.queued()) return {{report.job, report.result}};
    std::vector<std::pair<wire::Job, wire::Finished>> parts;
    parts.reserve(report.job.legs_size());
    for (int leg = 0; leg < report.job.legs_size(); ++leg) {
        auto& [job, result] = parts.emplace_back(
            leg_of(report.job, leg), report.result.legs().empty() ? report.result : report.result.legs(leg));
        job.set_format(result.as_stored().format());
        job.set_folder(result.as_stored().folder());
        for (int page = 0; page < job.pages_size(); ++page)
            job.mutable_pages(page)->set_stem(result.as_stored().pages(page).stem());
    }
    return parts;
}

Json describe_parts(const Report& report) {
    Json whole;
    const auto append = [](Json& to, const Json& from) {
        to["inks"].insert(to["inks"].end(), from["inks"].begin(), from["inks"].end());
    };
    for (const auto& [job, result] : parts_of(report)) {
        Json part = describe_print(job, result, job.folder());
        if (whole.is_null()) {
            whole = std::move(part);
            continue;
        }
        append(whole, part);
        for (std::size_t page = 0; page < part["pages"].size(); ++page)
            append(whole["pages"][page], part["pages"][page]);
    }
    return whole;
}

Json describe_run(const Report& report) {
    const wire::Finished& result = report.result;
    Json json = describe_outcome(result.error(), result.bytes());
    if (result.number() != 0) json["job"] = result.number();
    if (!result.consumer().empty()) json["consumer"] = result.consumer();
    if (result.has_gap_seconds()) json["gap_seconds"] = result.gap_seconds();
    json.update({{"seconds", report.seconds},
                 {"first_band_seconds", report.first_band_seconds},
                 {"drain_seconds", result.drain_seconds()},
                 {"longest_wait_seconds", result.longest_wait_seconds()},
                 {"cpu_seconds", report.processor_seconds},
                 {"underruns", result.underruns()},
                 {"transport", report.transport},
                 {"zero_copy", result.zero_copy()},
                 {"link_bytes", result.link_bytes()},
                 {"ring_depth", result.ring_depth()},
                 {"corrupt_bands", result.corrupt_bands()},
                 {"retried_bands", result.retried_bands()},
                 {"resent_packets", result.resent_packets()},
                 {"dropped_packets", result.dropped_packets()},
                 {"warnings", report.warnings}});
    return json;
}

double gigabits_per_second(const wire::Finished& result) {
    return result.bytes() == 0 ? 0 : static_cast<double>(result.bytes()) * 8e-9 / result.running_seconds();
}

double processor_seconds_per_gib(const Report& report) {
    return report.result.bytes() == 0
               ? 0
               : report.processor_seconds * (1 << 30) / static_cast<double>(report.result.bytes());
}

}  // namespace

std::string print_json(const Report& report) {
    Json json = describe_run(report);
    json["pages"] = Json::array();
    if (report.result.error().empty()) json.update(describe_parts(report));
    if (report.nominal_rate > 0)
        json["printer_seconds"] = static_cast<double>(report.result.bytes()) / report.nominal_rate;
    return to_text(json);
}

std::string print_summary(const Report& report) {
    const wire::Job& job = report.job;
    const std::string pages = job.pages_size() == 1 ? fmt::format("1 page of {} x {} pixels",
                                                                  job.pages(0).width(), job.pages(0).height())
                                                    : fmt::format("{} pages", job.pages_size());
    const auto bytes = static_cast<double>(report.result.bytes());
    double millilitres = 0;
    double cost = 0;
    std::string where = job.format() == wire::Job::NONE ? "" : " to " + job.folder();
    if (job.queued()) where = fmt::format(" as job {}", report.result.number());
    for (const auto& [part, result] : parts_of(report)) {
        for (const Json& ink : describe_inks(part, result)) {
            millilitres += ink["millilitres"].get<double>();
            if (!ink["cost"].is_null()) cost += ink["cost"].get<double>();
        }
    }
    return fmt::format("printed {}, {} in {} ({}/s){}; {:.3f} ml of ink{}", pages, format_bytes(bytes),
                       format_seconds(report.seconds), format_bytes(bytes / report.seconds), where,
                       millilitres, cost > 0 ? fmt::format(", costing {:.2f}", cost) : "");
}

std::string feed_json(const Report& report) {
    Json json = describe_run(report);
    json["gbit_per_s"] = gigabits_per_second(report.result);
    if (!report.job.queued()) json["cpu_seconds_per_gib"] = processor_seconds_per_gib(report);
    return to_text(json);
}

std::string feed_summary(const Report& report) {
    return fmt::format(
        "fed {} over {} at {:.1f} Gbit/s{}", format_bytes(static_cast<double>(report.result.bytes())),
        report.transport, gigabits_per_second(report.result),
        report.job.queued()
            ? ""
            : fmt::format(", for {:.3f} processor seconds a GiB", processor_seconds_per_gib(report)));
}

std::string driver_json(const dataplane::DriverAccount& account) {
    Json json = describe_outcome(account.error, account.bytes);
    json.update({{"seconds", account.seconds},
                 {"underruns", account.underrun ? 1 : 0},
                 {"lowest_fill", account.lowest_fill},
                 {"pages", Json::array()}});
    for (const auto& page : account.pages) {
        Json inks = Json::array();
        for (std::size_t ink = 0; ink < account.inks.size(); ++ink)
            inks.push_back({{"name", account.inks[ink]}, {"xxh3", hex(page.hashes[ink])}});
        json["pages"].push_back({{"width", page.width}, {"height", page.height}, {"inks", inks}});
    }
    return to_text(json);
}

std::string driver_summary(const dataplane::DriverAccount& account) {
    const auto bytes = static_cast<double>(account.bytes);
    return fmt::format("read {} page(s), {} in {} ({}/s)", account.pages.size(), format_bytes(bytes),
                       format_seconds(account.seconds), format_bytes(bytes / account.seconds));
}

std::string rotate_json(const RotateReport& report) {
    Json json = describe_outcome(report.error, report.bytes);
    json.update({{"seconds", report.seconds},
                 {"passes", report.passes},
                 {"staged", report.staged},
                 {"direct", report.direct},
                 {"device", report.device},
                 {"bytes_read", report.bytes_read},
                 {"bytes_written", report.bytes_written}});
    return to_text(json);
}

std::string rotate_summary(const RotateReport& report) {
    const auto bytes = static_cast<double>(report.bytes);
    return fmt::format("turned {} in {} ({}/s), in {}", format_bytes(bytes), format_seconds(report.seconds),
                       format_bytes(bytes / report.seconds), report.passes == 1 ? "one pass" : "two passes");
}

std::string doctor_json(const std::vector<Finding>& findings) {
    Json json;
    for (const Finding& finding : findings)
        json[finding.topic] = {
            {"ok", finding.remedy.empty()}, {"state", finding.state}, {"remedy", finding.remedy}};
    return to_text(json);
}

std::string doctor_table(const std::vector<Finding>& findings) {
    std::string table;
    for (const Finding& finding : findings) {
        table += fmt::format("{}{:<6}{:<17}{}", table.empty() ? "" : "\n",
                             finding.remedy.empty() ? "ok" : "lack", finding.topic, finding.state);
        if (!finding.remedy.empty()) table += fmt::format("\n{:23}-> {}", "", finding.remedy);
    }
    return table;
}

}  // namespace pressfeed::control
