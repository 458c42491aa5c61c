#include "control/node/consumer.h"

#include "control/node/host_facts.h"
#include "control/printer/description.h"
#include "control/scheduler/scheduler.h"
#include "io/error.h"
#include "io/net/interfaces.h"
#include "io/thread/threads.h"

namespace pressfeed::control {

using dataplane::Clock;

Consumer::Consumer(const Network& network, const ConsumerOptions& options)
    : options_(options),
      link_(network, options.scheduler, options.name),
      shared_{link_, options.transport.name, dataplane::make_receiver({}),
              dataplane::make_receiver(options.transport)} {
    if (options.serves_others) {
        const bool given = options.transport.protocol() == "tcp" && !options.transport.interfaces.empty();
        keeper_.emplace(
            link_,
            given ? options.transport.interfaces[0] : io::own_address_towards(host_of(options.scheduler)),
            options.cache, options.name);
        shared_.names.emplace();
    }
    talker_ = std::jthread([this] { talk(); });
}

Consumer::~Consumer() { stop_.ring(); }

void Consumer::talk() {
    io::name_thread("consumer");
    // The drains and connections that start here inherit it.
    io::pin_thread(shared_.receiver->placement().near());
    wire::Message heartbeat = introduce(options_);
    wire::Register& facts = *heartbeat.mutable_register_node();
    facts.set_consumer(true);
    facts.set_printer_kind(options_.printer_kind);
    facts.set_has_driver(!options_.own.ring().empty());
    facts.set_stores(options_.own.format() != wire::Job::NONE);
    for (const std::string& pool : options_.pools) facts.add_pools(pool);
    if (keeper_) facts.set_data_address(keeper_->address());
    Clock::time_point next_beat;
    unsigned beats = 0;
    wire::Batch batch;
    do {
        for (const wire::Message& command : batch.messages()) {
            try {
                obey(command);
            } catch (const std::exception& error) {
                if (streams_.contains(command.job())) {
                    streams_.at(command.job())->fail(error.what());
                    continue;
                }
                wire::Message refusal = message_for(command.job());
                refusal.mutable_finished()->set_error(error.what());
                link_.send(std::move(refusal));
            }
        }
        if (Clock::now() < next_beat) continue;
        if (leaving_) leave(facts);
        facts.clear_streams();
        for (const auto& [id, stream] : streams_) facts.add_streams(id);
        facts.clear_kept();
        if (keeper_ && beats % 20 == 0) refresh_host(*facts.mutable_about(), options_.cache.folder);
        if (keeper_ && ++beats % 100 == 0) keeper_->list_jobs(facts);
        link_.send(heartbeat, true);
        next_beat = Clock::now() + Scheduler::kTick;
    } while (link_.receive(batch, stop_.fd(), Scheduler::kTick) || !stop_.rung());
}

// It goes once the scheduler has the account of every stream.
void Consumer::leave(wire::Register& facts) {
    if (facts.leaving() && streams_.empty()) dismissal_.take({});
    for (const auto& [id, stream] : streams_) {
        if (!facts.leaving()) break;  // The scheduler must know first, or it would send the same jobs again.
        stream->withdraw();
        stream->fail(fmt::format("the consumer {} was stopped", options_.name));
    }
    facts.set_leaving(true);
}

void Consumer::obey(const wire::Message& command) {
    if (command.has_dismiss()) return dismissal_.take(command.dismiss());
    if (command.has_reserve()) return reserve(command.job(), command.reserve());
    if (command.has_describe()) return describe(command);
    if (command.has_keep() && keeper_) return keeper_->obey(command.job(), command.keep());
    const auto found = streams_.find(command.job());
    const std::string& reason = command.cleanup().reason();
    if (found == streams_.end() && !reason.empty()) throw std::runtime_error(reason);
    if (found == streams_.end()) return;
    ConsumerStream& stream = *found->second;
    if (command.has_expel()) return stream.pull(command.expel());
    if (command.has_go()) return stream.go();
    if (command.has_start()) return stream.start();
    if (command.has_withdraw()) return stream.withdraw();
    // With a reason, Cleanup asks for the stream's end, and for its account even if that has been sent.
    // Without, nothing is left to wait for.
    if (!reason.empty()) return stream.fail(reason), stream.repeat_account();
    if (command.has_cleanup()) discard(command.job());
}

// Removing files and unmapping a ring take too long for the thread that the next job's bands depend on.
void Consumer::discard(std::uint64_t id) {
    std::unique_ptr<ConsumerStream> stream = std::move(streams_.extract(id).mapped());
    stream->discard();
    ending_.start([ended = std::move(stream)] {});
}

void Consumer::reserve(std::uint64_t id, wire::Reserve order) {
    wire::Job& job = *order.mutable_job();
    // One that has not been told to go may be cut into other bands this time.
    if (streams_.contains(id) && streams_.at(id)->band_bytes != job.band_bytes() && !order.started())
        discard(id);
    if (options_.serves_others) {
        // A test pattern must never reach paper.
        const wire::Job& own = job.pattern() ? wire::Job::default_instance() : options_.own;
        job.set_format(own.format());
        job.set_folder(own.folder());
        job.set_ring(own.ring());
        job.set_driver_wait_seconds(own.driver_wait_seconds());
        job.clear_preview();
    }
    if (!streams_.contains(id)) {
        if (order.started())
            io::fail(
                "the consumer {} no longer has the job, which may have begun to print; it is not started "
                "again unasked",
                options_.name);
        streams_.emplace(id, std::make_unique<ConsumerStream>(shared_, id, order));
    }
    streams_.at(id)->begin_round(order.round());
}

void Consumer::describe(const wire::Message& command) {
    wire::Message reply = message_for(command.job());
    wire::Answer& answer = *reply.mutable_answer();
    answer.set_client(command.describe().client());
    answer.set_printer_kind(options_.printer_kind);
    answer.set_has_driver(!options_.own.ring().empty());
    if (options_.printer.file.empty()) return link_.send(std::move(reply));
    try {
        const LoadedPrinter loaded = load_printer(request_of(command.describe(), options_.printer));
        *answer.mutable_printer() = loaded.printer;
        if (loaded.width_inches) answer.set_width_inches(*loaded.width_inches);
        answer.set_nominal_rate(loaded.rate);
    } catch (const std::exception& error) {
        answer.set_error(fmt::format("{}: {}", options_.name, error.what()));
    }
    link_.send(std::move(reply));
}

}  // namespace pressfeed::control
