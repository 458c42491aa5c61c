#include "control/node/producer.h"

#include <algorithm>

#include "control/node/host_facts.h"
#include "control/scheduler/scheduler.h"
#include "io/random.h"
#include "io/thread/spare_processors.h"
#include "io/thread/threads.h"

namespace pressfeed::control {
namespace {

wire::Preload as_ours(wire::Preload order, const ProducerOptions& options) {
    if (!options.serves_others) return order;
    wire::Job& job = *order.mutable_job();
    job.set_spool(options.own.spool());
    job.set_spool_limit(options.own.spool_limit());
    job.set_memory(std::min(job.memory(), options.own.memory()));
    job.mutable_limits()->set_scratch(options.own.spool());
    return order;
}

}  // namespace

Producer::Producer(const Network& network, const ProducerOptions& options)
    : options_(options),
      link_(network, options.scheduler, options.name),
      shared_{link_,
              options.threads,
              options.first_thread,
              options.tuning,
              dataplane::make_sender({}),
              options.transport.name == "shm" ? nullptr : dataplane::make_sender(options.transport),
              options.serves_others ? std::make_unique<InputCache>(options.cache) : nullptr},
      talker_([this] { talk(); }) {}

Producer::~Producer() { stop_.ring(); }

void Producer::talk() {
    io::name_thread("producer");
    wire::Message heartbeat = introduce(options_);
    wire::Register& facts = *heartbeat.mutable_register_node();
    facts.set_threads(options_.threads);
    facts.set_capacity_is_given(options_.capacity > 0);
    facts.set_capacity(options_.capacity);
    if (options_.serves_others && options_.capacity == 0) facts.set_capacity(capacity_of(facts));
    if (shared_.sender) facts.set_data_address(shared_.sender->address());
    std::optional<io::SpareProcessors> spare;
    if (options_.serves_others) spare.emplace();
    dataplane::Clock::time_point next_beat;
    unsigned beats = 0;
    wire::Batch batch;
    do {
        for (const wire::Message& command : batch.messages()) {
            try {
                obey(command);
            } catch (const std::exception& error) {
                wire::Message message = message_for(command.job());
                message.mutable_failed()->set_reason(error.what());
                link_.send(std::move(message));
            }
        }
        if (const auto now = dataplane::Clock::now(); now >= next_beat) {
            ending_.remove_if(
                [](const std::unique_ptr<ProducerStream>& stream) { return stream->ended.load(); });
            if (drop_orphans()) facts.set_incarnation(io::random_number());
            if (shared_.sender) facts.set_dropped_packets(shared_.sender->dropped_packets());
            facts.clear_tuning();
            for (const auto& [id, stream] : streams_) stream->add_state(*facts.mutable_tuning());
            if (options_.serves_others && beats++ % 20 == 0)
                refresh_host(*facts.mutable_about(), options_.cache.folder);
            if (spare) facts.set_spare_processors(spare->count());
            facts.set_draining(draining_);
            if (draining_ && streams_.empty()) dismissal_.take({});
            link_.send(heartbeat, true);
            next_beat = now + Scheduler::kTick;
        }
    } while (link_.receive(batch, stop_.fd(), Scheduler::kTick) || !stop_.rung());
    while (!streams_.empty()) clean_up(streams_.begin()->first);
}

// A scheduler that was killed sends no Cleanup. Beats are counted, not seconds, in case we slept too.
bool Producer::drop_orphans() {
    const std::size_t before = streams_.size();
    for (auto next = streams_.begin(); next != streams_.end();) {
        auto& [id, stream] = *next++;
        if (++stream->unanswered_beats > Scheduler::kPatience / Scheduler::kTick) clean_up(id);
    }
    return streams_.size() < before;
}

void Producer::obey(const wire::Message& command) {
    if (command.has_dismiss()) return dismissal_.take(command.dismiss());
    const auto known = streams_.find(command.job());
    if (known != streams_.end()) known->second->unanswered_beats = 0;
    if (command.has_preload()) {
        if (known != streams_.end() && known->second->order.ring() == command.preload().ring())
            return known->second->preload_again();
        if (known != streams_.end()) clean_up(command.job());
        streams_.emplace(command.job(), std::make_unique<ProducerStream>(
                                            shared_, command.job(), as_ours(command.preload(), options_)));
        return;
    }
    if (known == streams_.end()) return;
    if (command.has_compute()) return known->second->compute(command.compute());
    if (command.cleanup().ticket() != 0) return known->second->withdraw(command.cleanup().ticket());
    if (command.has_cleanup()) clean_up(command.job());
}

void Producer::clean_up(std::uint64_t stream) {
    ending_.emplace_back(std::move(streams_.extract(stream).mapped()))->stop();
}

}  // namespace pressfeed::control
