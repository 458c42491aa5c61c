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
    last_turn_ = std::max(last_turn_, job.record.turn());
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
        stream.leaving = stream.held && stream.started && spec.legs_size() == 1;
        stream.seen_whole = !stream.started;
        if (stream.started) stream.spec.set_band_bytes(job.record.band_bytes(leg));
        stream.short_handed = true;
        if (!stream.consumer.suits(spec))
            stream.fail(
                fmt::format("{} is now another printer than the job was made for; submit it again", name));
        if (job.record.cancelled()) stream.fail("cancelled");
    }
    advance(job);
}

void Scheduler::staff(Job& job) {
    for (Stream& stream : job.streams) {
        if (!std::exchange(stream.short_handed, false) || stream.stage >= Stage::ending) continue;
        const Stream* first = first_stream(queues_[stream.consumer.name]);
        // The next job fills its ring on what is booked for the one that prints, and books when that has
        // ended.
        const bool books = stream.spec.queued() && stream.spec.rate() > 0 && first == &stream;
        const bool placed =
            !books ||
            place_paced(stream, nodes_, stream.stage == Stage::staffing ? streams() : std::vector<Stream*>());
        const Stream* ahead = first == &stream ? nullptr : first;
        const bool paced = stream.spec.queued() && stream.spec.rate() > 0;
        const bool covered =
            !paced || stream.begun ||
            (books ? placed : has_room(stream.consumer, stream.spec.rate(), stream.cost, nodes_, ahead));
        if (covered) stream.covered = desk_.now;
        // Moves and restarts take a moment. After that it is better not begun than ruined.
        job.lacks_capacity =
            !covered && (job.lacks_capacity || desk_.now - stream.covered >= std::chrono::seconds(1));
        if (!books || (!placed && (stream.stage != Stage::staffing || stream.started)))
            staff_unbooked(stream, nodes_, ahead);
        hire_spares(stream, nodes_);
        if (stream.crew.workers.empty() && !stream.barred.empty()) stream.fail(stream.barred.begin()->second);
        const std::size_t least = stream.spec.queued() ? 1 : stream.most_producers;
        const bool staffed = covered && stream.crew.answering() >= least;
        // One that has started is asked about at once, since it may have ended, or have all its bands.
        if (stream.stage == Stage::staffing &&
            (staffed || (stream.started && desk_.now - stream.staffed > Stream::kSilence)))
            stream.reserve();
        if (job.lacks_capacity) return;
    }
}

bool Scheduler::may_go(const Job& job) const {
    // A consumer that lacks a started job cannot say whether it printed, so it must have confirmed it.
    return !job.record.held() && std::ranges::all_of(job.streams, [&](const Stream& stream) {
        const Job* first = queues_.at(stream.consumer.name).active.front();
        return stream.stage > Stage::reserving && stream.stage < Stage::ending &&
               (first == &job || first->record.state() == wire::Record::STARTED);
    });
}

// Legs begin together or not at all, so none is withdrawn once any may have been told to start.
void Scheduler::start_or_withdraw(Job& job) {
    const auto any = [&](auto test) { return std::ranges::any_of(job.streams, test); };
    const bool committed = any([](const Stream& stream) { return stream.begun || stream.let_go; });
    const bool known = !any([](const Stream& stream) { return stream.stage <= Stage::reserving; }) ||
                       job.streams.size() == 1;
    const bool goes_back =
        any([](const Stream& stream) { return stream.leaving || stream.outcome.withdrawn(); });
    if (!committed && known && (goes_back || job.record.held() || job.lacks_capacity)) {
        for (Stream& stream : job.streams) {
            if (!stream.leaving && stream.stage != Stage::staffing && stream.stage < Stage::ending)
                stream.withdraw();
        }
        return;
    }
    const bool ready =
        !any([](const Stream& stream) { return !stream.ready || stream.ready->lacks_driver(); });
    for (Stream& stream : job.streams) {
        if (committed && goes_back && job.streams.size() > 1 && stream.stage < Stage::ending)
            stream.fail("another of its consumers could not begin");
        if (job.streams.size() > 1 && known && (committed || ready) && stream.stage < Stage::ending)
            stream.start();
    }
}

void Scheduler::advance(Job& job) {
    staff(job);
    if (job.lacks_capacity && job.record.state() == wire::Record::QUEUED) return deactivate(job);
    double furthest = 1;
    for (Stream& stream : job.streams) {
        if (job.streams.size() > 1)
            furthest = std::min(furthest, stream.share_done() + 2 * stream.share_in_ring());
        // A cluster's job waits for producers to come back. A command cannot.
        if (stream.spec.queued() || desk_.now - stream.staffed < kPatience || stream.stage >= Stage::ending)
            continue;
        stream.fail(stream.stage != Stage::staffing
                        ? fmt::format("no producer answered for {} seconds", kPatience.count())
                        : fmt::format("{} of {} producers joined in {} seconds: each needs this address, the "
                                      "same cluster key and the same transport",
                                      stream.crew.answering(), stream.most_producers, kPatience.count()));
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
        job.record.set_turn(++last_turn_);
        for (const Stream& stream : job.streams) job.record.add_band_bytes(stream.spec.band_bytes());
        store(job, !job.record.job().pool().empty());
        for (Stream& stream : job.streams) stream.go();
    }
    const bool unwanted =
        std::ranges::any_of(job.streams, [](const Stream& stream) { return stream.outcome.withdrawn(); });
    if (job.record.state() == wire::Record::STARTED) start_or_withdraw(job);
    if (unwanted && job.record.state() == wire::Record::QUEUED && !job.record.cancelled())
        return put_back(job);
    if (!std::ranges::all_of(job.streams,
                             [](const Stream& stream) { return stream.stage == Stage::finished; }))
        return;

    const bool withdrawn =
        std::ranges::all_of(job.streams, [](const Stream& stream) { return stream.outcome.withdrawn(); });
    if (withdrawn && !job.record.cancelled()) return put_back(job);
    finish(job, account_of(job.streams));
}

void Scheduler::put_back(Job& job) {
    constexpr std::chrono::seconds kPause{5};
    for (const Stream& stream : job.streams) {
        if (stream.outcome.own_fault())
            queues_[stream.consumer.name].trouble = {stream.outcome.error(), desk_.now + kPause};
    }
    job.record.set_state(wire::Record::QUEUED);
    job.record.clear_band_bytes();
    store(job, false);
    deactivate(job);
    tell_client(job);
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
    for (const Stream& stream : job.streams) {
        // The files of a job that fails are removed.
        const bool undone = stream.consumer.facts.stores() && !stream.consumer.facts.has_driver() &&
                            (stream.stage != Stage::finished || !stream.outcome.error().empty());
        job.record.set_pages_done(undone ? 0 : std::min(job.record.pages_done(), stream.pages_done()));
    }
    if (job.record.cancelled() && !result.error().empty()) result.set_error("cancelled");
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

std::string Scheduler::trouble_of(const Job& job) const {
    if (!journal_trouble_.empty()) return "the scheduler's journal: " + journal_trouble_;
    if (job.lacks_capacity) return "producers with the capacity for its rate";
    for (const Job::Filing& filing : job.filings) {
        const Queue& queue = *filing.queue;
        if (!job.record.job().pool().empty() && queue.consumer != job.record.job().legs(0).consumer())
            continue;
        if (!answers(queue.consumer)) return fmt::format("the consumer {}, which is away", queue.consumer);
        if (desk_.now < queue.trouble.second)
            return fmt::format("the consumer {}: {}", queue.consumer, queue.trouble.first);
    }
    return {};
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
    if (job.record.job().queued() && (!job.chosen || !journal_trouble_.empty()))
        news.set_trouble(trouble_of(job));
    for (const Stream& stream : job.streams) {
        news.set_share_done(&stream == &job.streams.front()
                                ? stream.share_done()
                                : std::min(news.share_done(), stream.share_done()));
    }
}

}  // namespace pressfeed::control
