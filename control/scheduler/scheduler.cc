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
        producer->second.silent = false;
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
    for (auto& [name, producer] : producers_) {
        if (producer.silent || now_ - producer.heard < kSilence) continue;
        producer.silent = true;
        for (auto& [id, job] : jobs_) job.ledger.doubt(name);
    }
    for (auto& [id, job] : jobs_) {
        if (job.stage == Stage::running) *command(job.client, job).mutable_released() = job.progress;
    }
}

void Scheduler::register_node(const std::string& name, const wire::Register& facts) {
    if (facts.consumer()) {
        consumers_[name] = facts;
    } else if (!buried_.contains(name)) {  // Its last heartbeat may come after the news of its death.
        producers_[name].facts = facts;
    }
}

void Scheduler::bury(const wire::Gone& news) {
    const std::string& producer = news.producer();
    const std::string account =
        producer + " ended unexpectedly" + (news.last_words().empty() ? "" : ": " + news.last_words());
    producers_.erase(producer);
    buried_.insert(producer);
    for (auto& [id, job] : jobs_) {
        job.ledger.bury(producer);
        if (job.workers.erase(producer) == 0 && job.stage != Stage::waiting_for_nodes) continue;
        if (job.workers.empty()) fail(job, account);
        job.outcome.add_warnings(account + "; others did its work");
    }
}

void Scheduler::handle(Job& job, const std::string& from, const wire::Message& event) {
    if (event.has_finished()) return finish(job, event.finished());
    if (job.stage >= Stage::ending) return;
    switch (event.body_case()) {
        case wire::Message::kReserved: return preload(job, event.reserved());
        case wire::Message::kComputed: return expel(job, event.computed());
        case wire::Message::kExpelled: return settle(job, event.expelled());
        case wire::Message::kCancel: return fail(job, "cancelled");
        case wire::Message::kFailed: return fail(job, event.failed().reason());
        case wire::Message::kPreloaded:
            if (job.workers.contains(from)) job.workers.at(from).loaded = true;
            return;
        case wire::Message::kReleased:
            job.progress = event.released();
            job.outcome.set_running_seconds(std::chrono::duration<double>(last_step_ - job.started).count());
            return job.ledger.release(event.released().bands());
        default: return;
    }
}

void Scheduler::preload(Job& job, const wire::Reserved& ring) {
    if (job.stage != Stage::reserving) return job.ledger.deepen(ring.depth());
    job.stage = Stage::preloading;
    job.ledger = BandLedger(ring.bands(), ring.depth(), ring.slots());
    for (auto& [name, worker] : job.workers) {
        // However many producers stall, their shares together leave slots for a full depth of bands.
        const std::uint32_t share = io::divide_up(ring.depth(), job.workers.size());
        worker.depth = std::min(share, dataplane::kBandsPerThread * worker.lanes);
        wire::Preload& preload = *command(name, job).mutable_preload();
        *preload.mutable_job() = job.spec;
        preload.set_ring_address(ring.ring_address());
        preload.set_scheduler(identity_);
        preload.set_depth(worker.depth);
    }
}

void Scheduler::expel(Job& job, const wire::Computed& result) {
    BandLedger::Attempt* attempt = job.ledger.find(result.ticket());
    if (attempt == nullptr || attempt->expelling) return;
    if (job.ledger.delivered(attempt->band)) return end_attempt(job, *attempt, false);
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
    if (const auto found = job.workers.find(attempt->producer); found != job.workers.end()) {
        Worker& worker = found->second;
        worker.bad_deliveries = result.problem().empty() ? 0 : worker.bad_deliveries + 1;
        if (worker.bad_deliveries >= kMaxBadRounds * worker.depth) {
            return fail(job, fmt::format("bands from {} keep failing to arrive: {}", attempt->producer,
                                         result.problem()));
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
    if (job.stage == Stage::waiting_for_nodes) reserve(job);
    bool staffed = false;
    bool all_loaded = true;
    for (const auto& [name, worker] : job.workers) {
        if (producers_.at(name).silent) continue;
        staffed = true;
        all_loaded = all_loaded && worker.loaded;
    }
    if (staffed) job.staffed = now_;
    if (now_ - job.staffed >= kPatience) {
        return fail(job,
                    fmt::format("{} for {} seconds",
                                job.workers.empty() ? "too few producers joined" : "no producer answered",
                                kPatience.count()));
    }
    // A press must not start on the first producer and then miss the others.
    if (job.stage == Stage::preloading && staffed && all_loaded) {
        job.stage = Stage::running;
        job.started = last_step_;
    }
    if (job.stage == Stage::running) assign_bands(job);
}

void Scheduler::reserve(Job& job) {
    if (!consumers_.contains(job.spec.consumer()) || producers_.size() < job.spec.producers()) return;
    const std::string& protocol = consumers_.at(job.spec.consumer()).protocol();
    for (const auto& [name, producer] : producers_) {
        if (job.workers.size() == job.spec.producers()) break;
        const wire::Register& facts = producer.facts;
        if (facts.protocol() != protocol) {
            return fail(job, fmt::format("{} sends by {}, and the job's transport is {}", name,
                                         facts.protocol(), protocol));
        }
        // A link is as much a stage of the work as a thread is, and needs bands of its own to stay busy.
        const std::uint32_t links =
            facts.data_address().empty() ? 0 : facts.interfaces() * job.spec.connections() + 1;
        job.workers[name] = {std::max(facts.threads(), links), facts.dropped_packets()};
    }
    job.stage = Stage::reserving;
    wire::Reserve& reserve = *command(job.spec.consumer(), job).mutable_reserve();
    for (const auto& [name, worker] : job.workers) reserve.set_threads(reserve.threads() + worker.lanes);
    if (job.spec.band_bytes() == 0) {
        job.spec.set_band_bytes(dataplane::choose_band_bytes(layout_of(job.spec).total_bytes(),
                                                             reserve.threads(),
                                                             job.spec.rate() * job.spec.reaction_seconds()));
    }
    *reserve.mutable_job() = job.spec;
}

// The lowest band goes to the producer with the most room, so a faster producer gets more bands.
void Scheduler::assign_bands(Job& job) {
    while (job.ledger.can_start()) {
        const std::string* chosen = nullptr;
        std::uint32_t most_room = 0;
        for (const auto& [name, worker] : job.workers) {
            const std::uint32_t room = worker.depth - job.ledger.attempts_of(name);
            if (room <= most_room || !worker.loaded || producers_.at(name).silent) continue;
            most_room = room;
            chosen = &name;
        }
        if (chosen == nullptr) return;
        describe(job.ledger.start(new_ticket(), *chosen), *command(*chosen, job).mutable_compute());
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
    for (const auto& [name, worker] : job.workers) command(name, job).mutable_cleanup();
    if (job.stage != Stage::waiting_for_nodes) command(job.spec.consumer(), job).mutable_cleanup();
    wire::Finished& finished = *command(job.client, job).mutable_finished();
    finished = account;
    if (!account.error().empty()) job.outcome.clear_warnings();
    finished.MergeFrom(job.outcome);
    for (const auto& [name, worker] : job.workers) {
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

// Zero means no ticket.
Ticket Scheduler::new_ticket() {
    const Ticket ticket = mix(seed_ += 0x9e3779b97f4a7c15);
    return ticket == 0 ? new_ticket() : ticket;
}

// SplitMix64. It gives each 64-bit number once, so tickets do not repeat.
std::uint64_t Scheduler::mix(std::uint64_t number) {
    number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9;
    number = (number ^ number >> 27) * 0x94d049bb133111eb;
    return number ^ number >> 31;
}

}  // namespace pressfeed::control
