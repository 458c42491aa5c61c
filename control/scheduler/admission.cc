// Whether the scheduler takes a job.
#include <fmt/core.h>

#include <algorithm>

#include "control/protocol/job.h"
#include "control/scheduler/placement.h"
#include "control/scheduler/scheduler.h"

namespace pressfeed::control {

std::string Scheduler::flaw_in(const wire::Job& spec) const {
    if (jobs_.size() >= kMaxJobs) return fmt::format("the queue holds its limit of {} jobs", kMaxJobs);
    if (spec.legs().empty() || spec.legs_size() > (spec.pool().empty() ? 16 : 1))
        return "it needs 1 to 16 consumers, or one pool";
    if (!(spec.deadline_seconds() >= 0)) return "its deadline is malformed";
    std::set<std::string> named;
    try {
        std::ignore = layout_of(spec);
        for (const auto& [name, rate] : rates_of(spec, false)) {
            if (!named.insert(name).second) return fmt::format("it names the consumer {} twice", name);
        }
    } catch (const std::exception& error) {
        return error.what();
    }
    if (!spec.queued()) return {};
    if (!journal_trouble_.empty()) return "the scheduler cannot record it: " + journal_trouble_;
    for (const wire::Leg& leg : spec.legs()) {
        const auto node = nodes_.find(leg.consumer());
        if (node == nodes_.end() || !node->second.facts.consumer() || !named.contains(leg.consumer()))
            return fmt::format("there is no consumer called '{}'", leg.consumer());
        if (node->second.draining) return fmt::format("the consumer {} is draining", leg.consumer());
    }
    return std::ranges::none_of(nodes_, [](const auto& entry) { return entry.second.available(); })
               ? "there is no producer"
               : "";
}

Scheduler::Admission Scheduler::admit(const wire::Job& spec, const Profile& profile) const {
    Admission admission{forecaster_.cost_of(spec, profile)};
    if (!spec.queued() || spec.rate() == 0) return admission;
    if (const double most = forecaster_.most_rate(spec, profile); spec.rate() > most) {
        admission.refusal =
            fmt::format("one thread decodes its images, and that gives {:.0f} MiB/s; save them as TIFF",
                        most / (1 << 20));
        return admission;
    }
    const auto wanted = rates_of(spec, false);
    const auto refusal_at = [&](double cost) {
        // A consumer prints one job at a time, so it needs only the most that any of them does.
        std::vector<Demand> demands;
        for (const auto& [name, queue] : queues_) {
            const auto own = std::ranges::find(wanted, name, &decltype(wanted)::value_type::first);
            const double asked = own == wanted.end() ? 0 : own->second;
            const double rate = std::max(asked, queue.rates.empty() ? 0 : *queue.rates.rbegin());
            const double load = std::max(asked * cost, queue.loads.empty() ? 0 : *queue.loads.rbegin());
            if (rate > 0 && nodes_.contains(name)) demands.push_back({&nodes_.at(name), rate, load / rate});
        }
        return refusal_of(std::move(demands), nodes_);
    };
    admission.refusal = refusal_at(admission.cost);
    if (admission.refusal.empty() || spec.setups().empty() || admission.cost <= 1) return admission;
    // Pages that cannot be drawn in time are spooled before the start, and then cost about what a photograph
    // does.
    return {1, refusal_at(1), true};
}

void Scheduler::submit(const std::string& client, std::uint64_t id, const wire::Job& spec) {
    // A client repeats itself until it is answered.
    if (const auto known = jobs_.find(id); known != jobs_.end()) {
        known->second.client = client;
        return tell_client(known->second);
    }
    const auto refuse = [&](const std::string& reason) {
        desk_.send(client, id).mutable_finished()->set_error("the job was refused: " + reason);
    };
    if (const std::string flaw = id % 16 != 0 || id == 0 ? "its id is malformed" : flaw_in(spec);
        !flaw.empty())
        return refuse(flaw);
    const Profile profile(spec);
    const Admission admission = admit(spec, profile);
    if (!admission.refusal.empty()) {
        refused_ = {desk_.now, spec.rate() * admission.cost};
        return refuse(admission.refusal);
    }
    wire::Record record;
    record.set_id(id);
    record.set_number(last_number_ + 1);
    record.set_arrival(seconds_of(desk_.clock));
    record.set_cost(admission.cost);
    *record.mutable_job() = spec;
    Job& job = enlist(std::move(record), profile);
    job.client = client;
    keep_inputs(job, false);
    if (!job.keeping) accept(job, {});
}

void Scheduler::estimate(const std::string& client, std::uint64_t id, const wire::Job& spec) {
    wire::Answer& answer = *desk_.send(client, id).mutable_answer();
    answer.set_error(spec.queued() ? flaw_in(spec) : "it is not a cluster's job");
    if (!answer.error().empty()) return;
    wire::Forecast& forecast = *answer.mutable_forecast() =
        forecaster_.forecast(spec, nodes_.at(spec.legs(0).consumer()));
    const Admission admission = admit(spec, Profile(spec));
    forecast.set_refusal(admission.refusal);
    forecast.set_spooled(admission.spooled);
}

void Scheduler::learn_from(const Job& job) {
    for (const Stream& stream : job.streams) {
        if (!job.record.job().queued() || !stream.seen_whole || !stream.outcome.error().empty() ||
            stream.outcome.work() <= 0)
            continue;
        double threads = 0;
        for (const auto& [name, count] : stream.contributors) threads += count;
        forecaster_.model.learn(job.streams.size() == 1 ? job.profile.features : features_of(stream.spec),
                                static_cast<double>(stream.contributors.size()), threads,
                                stream.outcome.work());
        learned_ = true;
    }
}

}  // namespace pressfeed::control
