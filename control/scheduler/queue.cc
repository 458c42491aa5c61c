// A job's life in the scheduler: kept, active and finished.
#include <fmt/core.h>

#include <algorithm>

#include "control/protocol/job.h"
#include "control/scheduler/placement.h"
#include "control/scheduler/scheduler.h"

namespace pressfeed::control {
namespace {

using Stage = Stream::Stage;

wire::Finished account_of(const std::list<Stream>& streams) {
    if (streams.size() == 1) return streams.front().outcome;
    wire::Finished whole;
    for (const Stream& stream : streams) {
        const wire::Finished& leg = *whole.add_legs() = stream.outcome;
        if (whole.error().empty()) whole.set_error(leg.error());
        if (whole.transport().empty() || leg.transport() != "shm") whole.set_transport(leg.transport());
        whole.mutable_warnings()->MergeFrom(leg.warnings());
        whole.set_bytes(whole.bytes() + leg.bytes());
        whole.set_work(whole.work() + leg.work());
        whole.set_link_bytes(whole.link_bytes() + leg.link_bytes());
        whole.set_underruns(whole.underruns() + leg.underruns());
        whole.set_corrupt_bands(whole.corrupt_bands() + leg.corrupt_bands());
        whole.set_retried_bands(whole.retried_bands() + leg.retried_bands());
        whole.set_resent_packets(whole.resent_packets() + leg.resent_packets());
        whole.set_dropped_packets(whole.dropped_packets() + leg.dropped_packets());
        whole.set_ring_depth(std::max(whole.ring_depth(), leg.ring_depth()));
        whole.set_drain_seconds(std::max(whole.drain_seconds(), leg.drain_seconds()));
        whole.set_running_seconds(std::max(whole.running_seconds(), leg.running_seconds()));
        whole.set_longest_wait_seconds(std::max(whole.longest_wait_seconds(), leg.longest_wait_seconds()));
        if (leg.has_gap_seconds()) whole.set_gap_seconds(std::max(whole.gap_seconds(), leg.gap_seconds()));
        if (leg.seconds_since_first_band() > whole.seconds_since_first_band())
            whole.set_seconds_since_first_band(leg.seconds_since_first_band());
    }
    return whole;
}

}  // namespace

Scheduler::Job& Scheduler::enlist(wire::Record record, const Profile& profile) {
    Job& job = jobs_[record.id()];
    job.record = std::move(record);
    job.profile = profile;
    if (job.record.cost() <= 0) job.record.set_cost(1);
    job.chosen = job.record.state() == wire::Record::STARTED;  // It is still on its consumers.
    numbered_[job.record.number()] = &job;
    last_number_ = std::max(last_number_, job.record.number());
    file(job);
    return job;
}

// The consumer is the one node that a job cannot do without, so inputs are safe there whichever scheduler
// leads.
void Scheduler::keep_inputs(Job& job, bool release) {
    const wire::Job& spec = job.record.job();
    const auto keeper = nodes_.find(spec.legs(0).consumer());
    if (!spec.queued() || spec.inputs().empty() || spec.inputs(0).live() || keeper == nodes_.end()) return;
    job.keeping = !release;
    wire::Keep& keep = *desk_.send(keeper->second.address, job.record.id()).mutable_keep();
    keep.set_release(release);
    if (!release) *keep.mutable_inputs() = spec.inputs();
    if (!job.accepted) keep.set_source(spec.source());
    if (nodes_.contains(job.lender)) keep.set_source(nodes_.at(job.lender).facts.data_address());
}

void Scheduler::accept(Job& job, const std::string& error) {
    if (job.record.state() == wire::Record::FINISHED) return;
    job.keeping = false;
    if (!error.empty() && !job.lender.empty() && job.streams.empty() && !answers(job.lender))
        return deactivate(job);
    if (!error.empty()) return fail(job, error);
    if (!std::exchange(job.accepted, true)) store(job, true);
    tell_client(job);
    for (const auto& [consumer, rate] : rates_of(job.record.job(), job.chosen)) activate_next(consumer);
}

void Scheduler::store(Job& job, bool whole) {
    if (!job.record.job().queued() || !job.accepted) return;
    std::unique_ptr<wire::Job> spec(whole ? nullptr : job.record.release_job());
    *desk_.send(kJournal, job.record.id()).mutable_record() = job.record;
    if (spec) job.record.set_allocated_job(spec.release());
}

void Scheduler::activate(Job& job) {
    const wire::Job& spec = job.record.job();
    active_.insert(job.record.id());
    for (int leg = 0; leg < spec.legs_size(); ++leg) {
        const std::string& name = spec.legs(leg).consumer();
        Stream& stream = job.streams.emplace_back(desk_, job.record.id() + leg, leg_of(spec, leg),
                                                  nodes_.at(name), job.record.cost());
        if (spec.queued() && !spec.inputs().empty() && !spec.inputs(0).live())
            stream.spec.set_source(nodes_.at(spec.legs(0).consumer()).facts.data_address());
        stream.started = job.record.state() == wire::Record::STARTED;
        stream.held = job.record.held();
        stream.seen_whole = !stream.started;
        if (stream.started) stream.spec.set_band_bytes(job.record.band_bytes(leg));
        stream.short_handed = true;
    }
    advance(job);
}

void Scheduler::staff(Job& job) {
    for (Stream& stream : job.streams) {
        if (!std::exchange(stream.short_handed, false) || stream.stage >= Stage::ending) continue;
        const Job* first = queues_[stream.consumer.name].active.front();
        const auto before = std::ranges::find_if(
            first->streams, [&](const Stream& other) { return &other.consumer == &stream.consumer; });
        // The next job fills its ring on what is booked for the one that prints, and books when that has
        // ended.
        const bool books = stream.spec.queued() && stream.spec.rate() > 0 && first == &job;
        const bool placed =
            !books ||
            place_paced(stream, nodes_, stream.stage == Stage::staffing ? streams() : std::vector<Stream*>());
        if (!books || (!placed && stream.started))
            staff_unbooked(stream, nodes_, first == &job ? nullptr : &*before);
        hire_spares(stream, nodes_);
        const std::size_t least = stream.spec.queued() ? 1 : stream.most_producers;
        if (stream.stage == Stage::staffing && (placed || stream.started) && stream.crew.answering() >= least)
            stream.reserve();
    }
}

bool Scheduler::may_go(const Job& job) const {
    std::set<const Job*> before;
    for (const Stream& stream : job.streams) {
        // A consumer that lacks a started job cannot say whether it printed, so it must have confirmed it.
        // Legs start together, so each must have its ring full.
        if (stream.stage <= Stage::reserving || stream.stage >= Stage::ending ||
            (job.streams.size() > 1 && !stream.primed))
            return false;
        before.insert(queues_.at(stream.consumer.name).active.front());
    }
    return before.size() == 1 && !job.record.held() &&
           (*before.begin() == &job || (*before.begin())->record.state() == wire::Record::STARTED);
}

void Scheduler::advance(Job& job) {
    staff(job);
    double furthest = 1;
    for (Stream& stream : job.streams) {
        if (job.streams.size() > 1)
            furthest = std::min(furthest, stream.share_done() + 2 * stream.share_in_ring());
        if (desk_.now - stream.staffed < kPatience || stream.stage >= Stage::ending) continue;
        if (stream.stage != Stage::staffing || stream.started) {
            stream.fail(fmt::format("no producer answered for {} seconds", kPatience.count()));
        } else if (!stream.spec.queued()) {
            stream.fail(
                fmt::format("{} of {} producers joined in {} seconds: each needs this address, the same "
                            "cluster key and the same transport",
                            stream.crew.answering(), stream.most_producers, kPatience.count()));
        }
    }
    const auto failed =
        std::ranges::find_if(job.streams, [](const Stream& stream) { return !stream.failure().empty(); });
    for (Stream& stream : job.streams) {
        if (failed != job.streams.end() && stream.stage < Stage::ending) stream.fail(failed->failure());
        stream.advance(furthest);
        capacity_changed_ |= stream.short_handed;
    }
    if (job.record.state() == wire::Record::QUEUED && may_go(job)) {
        job.record.set_state(wire::Record::STARTED);
        for (const Stream& stream : job.streams) job.record.add_band_bytes(stream.spec.band_bytes());
        store(job, !job.record.job().pool().empty());
        for (Stream& stream : job.streams) stream.go();
    }
    if (!std::ranges::all_of(job.streams,
                             [](const Stream& stream) { return stream.stage == Stage::finished; }))
        return;

    if (std::ranges::all_of(job.streams, [](const Stream& stream) { return stream.outcome.withdrawn(); })) {
        job.record.set_state(wire::Record::QUEUED);
        job.record.clear_band_bytes();
        store(job, false);
        return deactivate(job);
    }
    finish(job, account_of(job.streams));
}

// Only a consumer knows whether it is too late to fail, so an active job ends when they say so.
void Scheduler::fail(Job& job, const std::string& reason) {
    for (Stream& stream : job.streams) stream.fail(reason);
    if (!job.streams.empty()) return advance(job);
    wire::Finished result;
    result.set_error(reason);
    finish(job, result);
}

void Scheduler::finish(Job& job, wire::Finished result) {
    job.record.set_pages_done(job.streams.empty() ? 0 : job.record.job().pages_size());
    for (const Stream& stream : job.streams)
        job.record.set_pages_done(std::min(job.record.pages_done(), stream.pages_done()));
    job.record.set_state(wire::Record::FINISHED);
    job.record.set_ended(seconds_of(desk_.clock));
    learn_from(job);
    if (job.chosen && !job.record.job().pool().empty())
        result.set_consumer(job.record.job().legs(0).consumer());
    *job.record.mutable_result() = std::move(result);
    store(job, false);
    keep_inputs(job, true);
    finished_.push_back(job.record.id());
    deactivate(job);
    tell_client(job);
    // The newest is kept even so, since the next number follows from it.
    while (finished_.size() > kFinishedJobsKept &&
           jobs_.at(finished_.front()).record.number() < last_number_ &&
           finished_.front() != job.record.id()) {
        Job& old = jobs_.at(finished_.front());
        old.record.set_state(wire::Record::FORGOTTEN);
        store(old, false);
        numbered_.erase(old.record.number());
        jobs_.erase(finished_.front());
        finished_.pop_front();
    }
}

void Scheduler::deactivate(Job& job) {
    for (const Stream& stream : job.streams) {
        for (const auto& [name, worker] : stream.crew.workers)
            desk_.send(worker.node->address, stream.id).mutable_cleanup();
        desk_.send(stream.consumer.address, stream.id).mutable_cleanup();
        capacity_changed_ |= stream.spec.rate() > 0;
    }
    job.streams.clear();
    active_.erase(job.record.id());
    const auto consumers = rates_of(job.record.job(), false);
    job.record.state() == wire::Record::FINISHED ? file(job) : take_back(job);
    for (const auto& [consumer, rate] : consumers) {
        if (const Queue& queue = queues_[consumer]; !queue.active.empty()) {
            for (Stream& stream : queue.active.front()->streams) stream.short_handed = true;
            advance(*queue.active.front());
        }
        activate_next(consumer);
    }
}

void Scheduler::tell_client(const Job& job) {
    if (job.client.empty()) return;
    if (job.record.state() == wire::Record::FINISHED) {
        wire::Finished& result = *desk_.send(job.client, job.record.id()).mutable_finished() =
            job.record.result();
        if (job.accepted && job.record.job().queued()) result.set_number(job.record.number());
        return;
    }
    wire::Accepted& news = *desk_.send(job.client, job.record.id()).mutable_accepted();
    if (job.accepted) news.set_number(job.record.number());
    for (const Stream& stream : job.streams) {
        news.set_share_done(&stream == &job.streams.front()
                                ? stream.share_done()
                                : std::min(news.share_done(), stream.share_done()));
    }
}

}  // namespace pressfeed::control
