#include "control/scheduler/scheduler.h"

#include <fmt/core.h>

#include <algorithm>

#include "control/protocol/job.h"
#include "dataplane/ring/sizing.h"

namespace pressfeed::control {
namespace {

void describe(const BandLedger::Attempt& attempt, wire::Compute& out) {
    out.set_ticket(attempt.ticket);
    out.set_band(attempt.band);
    out.set_slot(attempt.slot);
}

}  // namespace

void Scheduler::step(Time now, const std::string& from, const wire::Message& event,
                     std::vector<Command>& out) {
    out_ = &out;
    keep_time(now);
    if (event.has_register_node()) register_node(from, event.register_node());
    if (const auto producer = producers_.find(from); producer != producers_.end()) {
        producer->second.heard = now_;
        set_silent(from, producer->second, false);
    }

    if (event.has_gone()) {
        bury(event.gone());
    } else if (const auto job = jobs_.find(event.job()); job != jobs_.end()) {
        handle(job->second, from, event);
    } else if (event.has_submit()) {
        Job& added = jobs_[event.job()];
        added.id = event.job();
        added.client = from;
        added.spec = event.submit().job();
        added.staffed = now_;
    }
    for (auto& [id, job] : jobs_) advance(job);
    std::erase_if(jobs_, [](const auto& entry) { return entry.second.stage == Stage::finished; });
}

void Scheduler::keep_time(Time now) {
    // After Ctrl-Z or a paused machine, everyone was asleep: that is no evidence against a producer.
    now_ += std::min<Time>(now - last_step_, 2 * kTick);
    last_step_ = now;
    if (now_ - last_tick_ < kTick) return;
    last_tick_ = now_;
    for (auto next = producers_.begin(); next != producers_.end();) {
        auto& [name, producer] = *next++;
        if (now_ - producer.heard >= kSilence) set_silent(name, producer, true);
        if (now_ - producer.heard >= 2 * kPatience) forget(std::string(name), false);
    }
    // Progress is also how producers know that their job's scheduler is alive.
    const bool whole_second = ++ticks_ % (std::chrono::seconds(1) / kTick) == 0;
    for (auto& [id, job] : jobs_) {
        if (job.stage == Stage::running) *command(job.client, job).mutable_released() = job.progress;
        for (const auto& [name, worker] : job.crew.workers) {
            if (whole_second && !worker.silent) *command(name, job).mutable_released() = job.progress;
        }
    }
}

void Scheduler::set_silent(const std::string& name, Producer& producer, bool silent) {
    if (std::exchange(producer.silent, silent) == silent) return;
    for (auto& [id, job] : jobs_) {
        if (job.crew.workers.contains(name)) job.crew.workers.at(name).silent = silent;
        if (silent) job.ledger.doubt(name);
    }
}

void Scheduler::register_node(const std::string& name, const wire::Register& facts) {
    if (facts.consumer()) {
        consumers_[name] = facts;
    } else if (!buried_.contains(name)) {  // Its last heartbeat may come after the news of its death.
        if (producers_.contains(name) && producers_.at(name).facts.incarnation() != facts.incarnation())
            forget(name, false);
        producers_[name].facts = facts;
    }
}

void Scheduler::forget(const std::string& producer, bool known_dead) {
    const auto found = producers_.find(producer);
    if (found == producers_.end()) return;
    // Only a producer without an address writes into slots itself.
    const bool may_write = !known_dead && found->second.facts.data_address().empty();
    producers_.erase(found);
    for (auto& [id, job] : jobs_) {
        job.ledger.write_off(producer, may_write);
        job.crew.workers.erase(producer);
    }
}

void Scheduler::bury(const wire::Gone& news) {
    const std::string account =
        news.producer() + " ended unexpectedly" + (news.last_words().empty() ? "" : ": " + news.last_words());
    forget(news.producer(), true);
    buried_.insert(news.producer());
    for (auto& [id, job] : jobs_) {
        if (job.crew.workers.empty() || job.stage == Stage::waiting_for_nodes) fail(job, account);
        job.outcome.add_warnings(account + "; others did its work");
    }
}

void Scheduler::handle(Job& job, const std::string& from, const wire::Message& event) {
    if (event.has_finished()) return finish(job, event.finished());
    if (job.stage >= Stage::ending) return;
    for (const std::string& warning :
         event.has_preloaded() ? event.preloaded().warnings() : event.computed().warnings()) {
        if (std::count(job.outcome.warnings().begin(), job.outcome.warnings().end(), warning) == 0)
            job.outcome.add_warnings(warning);
    }
    switch (event.body_case()) {
        case wire::Message::kReserved: return take_ring(job, event.reserved());
        case wire::Message::kComputed: return expel(job, event.computed());
        case wire::Message::kExpelled: return settle(job, event.expelled());
        case wire::Message::kCancel: return fail(job, "cancelled");
        case wire::Message::kFailed: return fail(job, event.failed().reason());
        case wire::Message::kPreloaded:
            if (job.crew.workers.contains(from)) job.crew.workers.at(from).loaded = true;
            return;
        case wire::Message::kReleased:
            job.progress = event.released();
            job.outcome.set_running_seconds(std::chrono::duration<double>(last_step_ - job.started).count());
            return job.ledger.release(event.released().bands());
        default: return;
    }
}

void Scheduler::take_ring(Job& job, const wire::Reserved& ring) {
    if (job.stage != Stage::reserving) return job.ledger.deepen(ring.depth());
    job.stage = Stage::preloading;
    job.ring = ring;
    job.ledger = BandLedger(ring.bands(), ring.depth(), ring.slots());
    for (const auto& [name, worker] : job.crew.workers) preload(job, name);
}

// Fills the crew at the start, and later makes up for those who have gone.
void Scheduler::recruit(Job& job) {
    const std::string& protocol = consumers_.at(job.spec.consumer()).protocol();
    for (const auto& [name, producer] : producers_) {
        if (job.crew.answering() >= job.spec.producers()) return;
        const wire::Register& facts = producer.facts;
        if (producer.silent || job.crew.workers.contains(name) || facts.protocol() != protocol) continue;
        // A link is as much a stage of the work as a thread is, and needs bands of its own to stay busy.
        const std::uint32_t links =
            facts.data_address().empty() ? 0 : facts.interfaces() * job.spec.connections() + 1;
        job.crew.workers[name] = {std::max(facts.threads(), links), facts.dropped_packets(),
                                  job.crew.free_rank()};
        if (job.stage >= Stage::preloading) preload(job, name);
    }
}

void Scheduler::preload(Job& job, const std::string& name) {
    Crew::Worker& worker = job.crew.workers.at(name);
    // However many producers stall, their shares together leave slots for a full depth of bands.
    worker.depth = std::min<std::uint64_t>(
        io::divide_up(job.ring.depth(), job.spec.producers()),
        std::max<std::uint64_t>(job.run_bands, std::uint64_t{dataplane::kBandsPerThread} * worker.lanes));
    wire::Preload& preload = *command(name, job).mutable_preload();
    *preload.mutable_job() = job.spec;
    preload.set_ring_address(job.ring.ring_address());
    preload.set_depth(worker.depth);
    preload.set_rank(worker.rank);
}

void Scheduler::expel(Job& job, const wire::Computed& result) {
    BandLedger::Attempt* attempt = job.ledger.find(result.ticket());
    if (attempt == nullptr || attempt->expelling) return;
    if (job.ledger.delivered(attempt->band) || attempt->producer.empty())
        return end_attempt(job, *attempt, false);
    attempt->expelling = true;
    wire::Expel& expel = *command(job.spec.consumer(), job).mutable_expel();
    describe(*attempt, *expel.mutable_attempt());
    *expel.mutable_result() = result;
    expel.set_data_address(producers_.at(attempt->producer).facts.data_address());
}

void Scheduler::settle(Job& job, const wire::Expelled& result) {
    const BandLedger::Attempt* attempt = job.ledger.find(result.ticket());
    if (attempt == nullptr) return;
    const bool published = result.outcome() == wire::Expelled::PUBLISHED;
    if (result.outcome() == wire::Expelled::CORRUPT)
        job.outcome.set_corrupt_bands(job.outcome.corrupt_bands() + 1);
    if (published && !attempt->doubted) job.crew.note_band_time(now_ - attempt->started);
    if (const auto found = job.crew.workers.find(attempt->producer); found != job.crew.workers.end()) {
        auto& [name, worker] = *found;
        worker.bad_deliveries = result.problem().empty() ? 0 : worker.bad_deliveries + 1;
        if (result.problem().empty()) worker.benched_until = {};
        if (result.outcome() == wire::Expelled::LOST) worker.benched_until = now_ + Crew::kBench;
        if (worker.bad_deliveries >= kMaxBadRounds * worker.depth) {
            const std::string account =
                fmt::format("bands from {} keep failing to arrive: {}", name, result.problem());
            if (!job.crew.has_stand_in(name, now_)) return fail(job, account);
            if (worker.bad_deliveries == kMaxBadRounds * worker.depth)
                job.outcome.add_warnings(account + "; others did its work");
            worker.benched_until = now_ + std::chrono::hours(24);
        }
    }
    end_attempt(job, *attempt, published);
}

void Scheduler::end_attempt(Job& job, const BandLedger::Attempt& attempt, bool published) {
    // A producer without an address rendered into the ring, and has no buffer to free.
    const auto producer = producers_.find(attempt.producer);
    if (producer != producers_.end() && !producer->second.facts.data_address().empty()) {
        command(attempt.producer, job).mutable_cleanup()->set_ticket(attempt.ticket);
    }
    job.ledger.finish(attempt.ticket, published);
}

void Scheduler::advance(Job& job) {
    if (job.stage >= Stage::ending) return;
    if (consumers_.contains(job.spec.consumer())) recruit(job);
    const std::size_t answering = job.crew.answering();
    if (job.stage == Stage::waiting_for_nodes && answering >= job.spec.producers()) reserve(job);
    if (job.stage != Stage::waiting_for_nodes && answering > 0) job.staffed = now_;
    if (now_ - job.staffed >= kPatience) {
        if (job.stage != Stage::waiting_for_nodes)
            return fail(job, fmt::format("no producer answered for {} seconds", kPatience.count()));
        return fail(job, fmt::format("{} of {} producers joined in {} seconds: each needs this address, the "
                                     "same cluster key and the same transport",
                                     answering, job.spec.producers(), kPatience.count()));
    }
    // A press must not start on the first producer and then miss the others.
    if (job.stage == Stage::preloading && answering > 0 && job.crew.all_loaded()) {
        job.stage = Stage::running;
        job.started = last_step_;
    }
    if (job.stage != Stage::running) return;
    replace_laggard(job);
    assign_bands(job);
}

void Scheduler::reserve(Job& job) {
    job.stage = Stage::reserving;
    wire::Reserve& reserve = *command(job.spec.consumer(), job).mutable_reserve();
    for (const auto& [name, worker] : job.crew.workers) reserve.set_threads(reserve.threads() + worker.lanes);
    if (job.spec.band_bytes() == 0) {
        job.spec.set_band_bytes(dataplane::choose_band_bytes(layout_of(job.spec).total_bytes(),
                                                             reserve.threads(),
                                                             job.spec.rate() * job.spec.reaction_seconds()));
    }
    const dataplane::Layout& layout = job.layout.emplace(layout_of(job.spec));
    for (int page = 0; page < job.spec.pages_size(); ++page) {
        if (owner_of(job.spec, page))
            job.run_bands = std::max(job.run_bands, layout.first_band(page + 1) - layout.first_band(page));
    }
    reserve.set_run_bands(job.run_bands);
    *reserve.mutable_job() = job.spec;
}

// Heartbeats do not show a stuck thread or a dead data link, and a press cannot wait for their absence.
void Scheduler::replace_laggard(Job& job) {
    const std::chrono::duration<double> reaction(job.spec.reaction_seconds());
    const Time least = job.spec.rate() > 0
                           ? std::min<Time>(std::chrono::duration_cast<Time>(reaction / 4), kSilence)
                       : job.spec.setups().empty() ? Time(kSilence)
                                                   : kDrawingPatience;
    const BandLedger::Attempt* oldest = job.ledger.oldest();
    if (oldest == nullptr || now_ - oldest->started < job.crew.patience(least) ||
        !job.crew.has_stand_in(oldest->producer, now_))
        return;
    job.crew.workers.at(oldest->producer).benched_until = now_ + Crew::kBench;
    job.ledger.doubt(oldest->producer);
}

void Scheduler::assign_bands(Job& job) {
    while (job.ledger.can_start()) {
        const std::string* chosen =
            job.crew.choose(job.ledger, now_, owner_of(job.spec, job.layout->place(job.ledger.next()).page));
        if (chosen == nullptr) return;
        describe(job.ledger.start(new_ticket(), *chosen, now_), *command(*chosen, job).mutable_compute());
    }
}

// Only the consumer knows whether it is too late to fail, so the job ends when it says so.
void Scheduler::fail(Job& job, const std::string& reason) {
    if (job.stage >= Stage::ending) return;
    if (job.stage == Stage::waiting_for_nodes) {
        wire::Finished account;
        account.set_error(reason);
        return finish(job, account);
    }
    job.stage = Stage::ending;
    command(job.spec.consumer(), job).mutable_cleanup()->set_reason(reason);
}

void Scheduler::finish(Job& job, const wire::Finished& account) {
    for (const auto& [name, worker] : job.crew.workers) command(name, job).mutable_cleanup();
    if (job.stage != Stage::waiting_for_nodes) command(job.spec.consumer(), job).mutable_cleanup();
    wire::Finished& finished = *command(job.client, job).mutable_finished();
    finished = account;
    if (!account.error().empty()) job.outcome.clear_warnings();
    finished.MergeFrom(job.outcome);
    for (const auto& [name, worker] : job.crew.workers) {
        const std::uint64_t dropped = producers_.at(name).facts.dropped_packets();
        finished.set_dropped_packets(finished.dropped_packets() + dropped -
                                     std::min(dropped, worker.dropped_before));
    }
    finished.set_retried_bands(job.ledger.retries());
    job.stage = Stage::finished;
}

wire::Message& Scheduler::command(const std::string& to, const Job& job) {
    out_->push_back({to, {}});
    out_->back().message.set_job(job.id);
    return out_->back().message;
}

// SplitMix64 gives each 64-bit number once, so tickets do not repeat. Zero means no ticket.
Ticket Scheduler::new_ticket() {
    std::uint64_t mixed = seed_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed == 0 ? new_ticket() : mixed ^ mixed >> 31;
}

}  // namespace pressfeed::control
