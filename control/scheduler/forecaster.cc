#include "control/scheduler/forecaster.h"

#include <algorithm>

#include "control/protocol/job.h"
#include "control/scheduler/placement.h"

namespace pressfeed::control {
namespace {

Reader reader_of(const Node& consumer) {
    return {speed_of(consumer.facts.about()), or_endless(consumer.facts.bandwidth()),
            consumer.facts.stores()};
}

bool fits_ring(const wire::Job& spec, const Profile& job) {
    return job.bytes <= std::min(spec.rate() * spec.reaction_seconds(), 0x1p30);
}

}  // namespace

Renderer renderer_of(const wire::Register& facts) {
    const double processors = std::max(std::min(facts.threads(), facts.about().processors()), 1U);
    return {speed_of(facts.about()), processors, or_endless(facts.bandwidth()), false};
}

Profile::Profile(const wire::Job& job)
    : bytes(static_cast<double>(layout_of(job).total_bytes())),
      producers(producers_for_unpaced(static_cast<std::uint64_t>(bytes), job.producers())) {
    if (job.legs_size() <= 1) features = features_of(job);
    for (int leg = 0; leg < job.legs_size() && job.legs_size() > 1; ++leg)
        std::ranges::transform(features, features_of(leg_of(job, leg)), features.begin(), std::plus());
}

void Forecaster::survey(const Nodes& nodes) {
    producers_.clear();
    for (const auto& [name, node] : nodes) {
        if (node.available()) producers_.push_back({name, node.host, renderer_of(node.facts)});
    }
    std::ranges::stable_sort(producers_, std::greater(), [](const Known& known) {
        return known.renderer.speed * known.renderer.processors;
    });
    if (!producers_.empty()) usual_ = producers_[producers_.size() / 2].renderer;
}

double Forecaster::seconds_for(const Profile& job, const Node& consumer) const {
    std::vector<Renderer> group;
    for (const bool local : {true, false}) {
        for (auto known = producers_.begin(); known != producers_.end() && group.size() < job.producers;
             ++known) {
            if ((known->host == consumer.host) == local) group.emplace_back(known->renderer).local = local;
        }
    }
    if (group.empty()) group.push_back(usual_);  // One will come.
    return seconds_on(model.work_of(job.features), job.bytes, group, reader_of(consumer));
}

// A press waits for what comes before the first row.
Work Forecaster::running_work(const Profile& job) const {
    Features running = job.features;
    running[Feature::streams] = 0;
    Work work = model.work_of(running);
    work.start = 0;
    return work;
}

double Forecaster::cost_of(const wire::Job& spec, const Profile& job) const {
    return fits_ring(spec, job) ? 1 : running_work(job).total() / job.bytes * kStandardBytesPerSecond;
}

double Forecaster::most_rate(const wire::Job& spec, const Profile& job) const {
    // A turned image is decoded before it prints, and a document can be spooled.
    if (job.features[Feature::turned_bytes] > 0 || !spec.setups().empty() || fits_ring(spec, job))
        return HUGE_VAL;
    double fastest = 0;
    for (const Known& known : producers_) fastest = std::max(fastest, known.renderer.speed);
    const double seconds =
        running_work(job).alone / std::max(spec.legs_size(), 1) / fastest - spec.reaction_seconds();
    return seconds > 0 ? job.bytes / seconds : HUGE_VAL;
}

wire::Forecast Forecaster::forecast(const wire::Job& spec, const Node& consumer) const {
    const Profile job(spec);
    const Work work = model.work_of(job.features);
    wire::Forecast forecast;
    forecast.set_seconds(seconds_for(job, consumer));
    for (const Known& known : producers_) {
        Renderer alone = known.renderer;
        alone.local = known.host == consumer.host;
        (*forecast.mutable_seconds_on())[known.name] =
            seconds_on(work, job.bytes, {&alone, 1}, reader_of(consumer));
    }
    if (spec.deadline_seconds() > 0)
        forecast.set_producers(
            producers_for(work, job.bytes, usual_, reader_of(consumer), spec.deadline_seconds()).value_or(0));
    if (forecast.has_producers() && spec.rate() > 0 && job.bytes / spec.rate() > spec.deadline_seconds())
        forecast.set_producers(0);
    return forecast;
}

}  // namespace pressfeed::control
