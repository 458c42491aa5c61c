#include "control/node/consumer.h"

#include "control/node/file_names.h"
#include "control/node/job_sinks.h"
#include "control/printer/description.h"
#include "control/protocol/job.h"
#include "control/scheduler/scheduler.h"
#include "dataplane/drain/drain.h"
#include "dataplane/driver/door.h"
#include "dataplane/ring/growth.h"
#include "dataplane/ring/sizing.h"
#include "dataplane/transport/intake.h"
#include "io/error.h"
#include "io/net/interfaces.h"
#include "io/thread/threads.h"

namespace pressfeed::control {
namespace {

using dataplane::Clock;

double seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

std::shared_ptr<dataplane::Ring> make_ring(const wire::Reserve& order, int numa_node) {
    const wire::Job& job = order.job();
    const dataplane::Layout layout = layout_of(job);
    const dataplane::RingDemand demand{job.producers(), order.threads(), job.rate(), job.reaction_seconds(),
                                       order.run_bands()};
    return dataplane::Ring::create(layout, dataplane::size_ring(layout, demand),
                                   static_cast<dataplane::WaitMode>(job.wait_mode()), numa_node);
}

dataplane::Intake::Report report_to(Link& link, std::uint64_t job) {
    return [&link, job](dataplane::Ticket ticket, dataplane::Outcome outcome, const std::string& problem) {
        wire::Message message = message_for(job);
        message.mutable_expelled()->set_ticket(ticket);
        message.mutable_expelled()->set_outcome(static_cast<wire::Expelled::Outcome>(outcome));
        message.mutable_expelled()->set_problem(problem);
        link.send(std::move(message));
    };
}

}  // namespace

/// Sends Finished when its output is committed or removed, and again in each later round.
class Consumer::Stream {
public:
    Stream(Consumer& node, std::uint64_t id, const wire::Reserve& order)
        : spec(node.as_ours(order.job())),
          node_(node),
          id_(id),
          ring_(make_ring(order, node.receiver_->placement().node)),
          intake_(std::make_shared<dataplane::Intake>(ring_, report_to(node.link_, id))),
          thread_([this] { run(); }) {}
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream() { fail("the consumer stopped"); }

    void begin_round(std::uint64_t round) {
        const std::lock_guard lock(telling_);
        if (finished_) return node_.link_.send(*finished_);
        const dataplane::Intake::Contents contents = intake_->begin_round(round_ = round);
        wire::Message message = message_for(id_);
        wire::Reserved& reserved = *message.mutable_reserved();
        reserved.set_ring_address(ring_->address());
        reserved.set_bands(ring_->layout().band_count());
        reserved.set_depth(ring_->size().depth);
        reserved.set_slots(ring_->size().slots);
        reserved.set_round(round);
        reserved.set_released(contents.released);
        for (const auto& [band, slot] : contents.bands) (*reserved.mutable_in_ring())[band] = slot;
        reserved.mutable_busy_slots()->Add(contents.busy.begin(), contents.busy.end());
        reserved.set_primed(primed_);
        node_.link_.send(std::move(message));
    }

    void pull(const wire::Expel& order) {
        if (order.attempt().round() != round_) return;
        dataplane::Delivery delivery{
            order.attempt().ticket(), order.attempt().band(), order.attempt().slot(), {}};
        if (order.result().has_checksum()) delivery.checksum = order.result().checksum();
        delivery.packed_bytes = order.result().packed_bytes();
        link_bytes_ +=
            delivery.packed_bytes > 0 ? delivery.packed_bytes : ring_->layout().place(delivery.band).bytes;
        remote_ = remote_ || !order.data_address().empty();
        intake_->pull(order.data_address().empty() ? *node_.local_receiver_ : *node_.receiver_,
                      order.data_address(), delivery);
    }

    void repeat_account() {
        const std::lock_guard lock(telling_);
        if (finished_) node_.link_.send(*finished_);
    }

    void go() {
        const std::lock_guard lock(telling_);
        if (!finished_ && !begun_) node_.turnstile_.admit(id_);
    }

    void withdraw() {
        node_.turnstile_.unless_begun(begun_, id_, [this] {
            withdrawn_ = true;
            ring_->fail("it was held");
        });
    }

    void fail(const std::string& reason) {
        ring_->fail(reason);
        node_.turnstile_.wake();
    }

    const wire::Job spec;

private:
    void run() {
        io::name_thread("drain");
        wire::Message message = message_for(id_);
        wire::Finished& account = *message.mutable_finished();
        try {
            drain(account);
        } catch (const std::exception& error) {
            fail(error.what());  // Tells the driver.
            account.set_error(error.what());
            account.set_underruns(ring_->underran() ? 1 : 0);
        }
        account.set_withdrawn(withdrawn_);
        account.set_bytes(released_bytes_);
        account.set_ring_depth(ring_->size().depth);
        account.set_link_bytes(link_bytes_);
        const dataplane::TransportStats stats = (remote_ ? node_.receiver_ : node_.local_receiver_)->stats();
        account.set_transport(remote_ ? node_.options_.transport.name : "shm");
        account.set_zero_copy(stats.zero_copy);
        account.set_dropped_packets(stats.dropped_packets);
        account.set_resent_packets(stats.resent_packets);
        if (times_.first_band != Clock::time_point())
            account.set_seconds_since_first_band(seconds(Clock::now() - times_.first_band));
        if (released_bytes_ > 0) account.set_drain_seconds(seconds(times_.ended - times_.started));
        wire::Job& stored = *account.mutable_as_stored();
        stored.set_format(spec.format());
        stored.set_folder(spec.folder());
        *stored.mutable_printer()->mutable_output() = spec.printer().output();
        for (const wire::Page& page : spec.pages()) stored.add_pages()->set_stem(page.stem());
        const std::lock_guard lock(telling_);
        node_.turnstile_.leave(id_);
        node_.link_.send(*(finished_ = std::move(message)));
    }

    void drain(wire::Finished& account) {
        ring_->touch(ring_->size().depth);
        const JobSinks sinks(spec, ring_->layout());
        std::optional<dataplane::DriverDoor> door;
        dataplane::DrainOptions options{spec.rate(), !spec.ring().empty()};
        options.await_turn = [&] {
            tell([this](wire::Message& message) { message.mutable_primed(), primed_ = true; });
            const std::optional<Turnstile::Turn> turn =
                node_.turnstile_.await(id_, [this] { return ring_->failed(); });
            ring_->throw_if_failed();
            begun_ = true;
            if (turn->gap) account.set_gap_seconds(seconds(*turn->gap));
            if (options.driver)
                door.emplace(
                    *ring_, spec.ring(),
                    std::chrono::milliseconds(static_cast<std::int64_t>(spec.driver_wait_seconds() * 1000)));
            return turn->start;
        };
        options.end_turn = [&](Clock::time_point next_due) {
            door.reset();
            node_.turnstile_.leave(id_, next_due);
        };

        dataplane::RingGrowth growth(*ring_, [this] {
            tell([this](wire::Message& message) {
                message.mutable_deepened()->set_depth(ring_->size().depth);
            });
        });
        const auto released = [&](dataplane::BandNumber band) {
            released_bytes_ += ring_->layout().place(band).bytes;
            tell([&](wire::Message& message) {
                message.mutable_released()->set_bands(band + 1);
                message.mutable_released()->set_bytes(released_bytes_);
            });
            growth.watch();
        };
        dataplane::drain(*ring_, sinks.all(), options, released, times_);
        sinks.account_for(account);
    }

    /// What it says comes wholly before a round's Reserved, which then includes it, or wholly after.
    template <typename Write>
    void tell(Write write) {
        wire::Message message = message_for(id_);
        const std::lock_guard lock(telling_);
        write(message);
        node_.link_.send(std::move(message));
    }

    Consumer& node_;
    std::uint64_t id_;
    std::shared_ptr<dataplane::Ring> ring_;
    std::shared_ptr<dataplane::Intake> intake_;
    std::uint64_t round_ = 0;
    std::uint64_t released_bytes_ = 0;
    std::atomic<std::uint64_t> link_bytes_{0};
    std::atomic<bool> remote_ = false;
    std::atomic<bool> begun_ = false;
    std::atomic<bool> withdrawn_ = false;
    dataplane::DrainTimes times_;
    std::mutex telling_;
    bool primed_ = false;
    std::optional<wire::Message> finished_;
    std::jthread thread_;
};

Consumer::Consumer(const Network& network, const ConsumerOptions& options)
    : options_(options),
      link_(network, options.scheduler, options.name),
      local_receiver_(dataplane::make_receiver({})),
      receiver_(dataplane::make_receiver(options.transport)) {
    if (options.serves_others)
        keeper_.emplace(link_, io::own_address_towards(host_of(options.scheduler)), options.cache);
    talker_ = std::jthread([this] { talk(); });
}

Consumer::~Consumer() { stop_.ring(); }

void Consumer::talk() {
    io::name_thread("consumer");
    io::pin_thread(receiver_->placement().near());  // The drains and connections that start here inherit it.
    wire::Message heartbeat = introduce(options_);
    wire::Register& facts = *heartbeat.mutable_register_node();
    facts.set_consumer(true);
    facts.set_has_printer(!options_.printer.file.empty());
    if (keeper_) facts.set_data_address(keeper_->address());
    Clock::time_point next_beat;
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
        facts.clear_streams();
        for (const auto& [id, stream] : streams_) facts.add_streams(id);
        link_.send(heartbeat, true);
        next_beat = Clock::now() + Scheduler::kTick;
    } while (link_.receive(batch, stop_.fd(), Scheduler::kTick) || !stop_.rung());
}

void Consumer::obey(const wire::Message& command) {
    if (command.has_dismiss() && refusals_ < kMostRefusals) {
        refusal_ = command.dismiss().reason();
        if (++refusals_ == kMostRefusals) dismissed_.ring();
    }
    if (command.has_reserve()) return reserve(command.job(), command.reserve());
    if (command.has_describe()) return describe(command);
    if (command.has_keep() && keeper_) return keeper_->obey(command.job(), command.keep());
    const auto found = streams_.find(command.job());
    const std::string& reason = command.cleanup().reason();
    if (found == streams_.end() && !reason.empty()) throw std::runtime_error(reason);
    if (found == streams_.end()) return;
    Stream& stream = *found->second;
    if (command.has_expel()) return stream.pull(command.expel());
    if (command.has_go()) return stream.go();
    if (command.has_withdraw()) return stream.withdraw();
    // With a reason, Cleanup asks for the stream's end, and for its account even if that has been sent.
    // Without, nothing is left to wait for.
    if (!reason.empty()) return stream.fail(reason), stream.repeat_account();
    if (command.has_cleanup()) streams_.erase(found);
}

void Consumer::reserve(std::uint64_t id, const wire::Reserve& order) {
    // One that has not been told to go may be cut into other bands this time.
    if (streams_.contains(id) && streams_.at(id)->spec.band_bytes() != order.job().band_bytes() &&
        !order.started())
        streams_.erase(id);
    if (!streams_.contains(id)) {
        if (order.started())
            io::fail(
                "the consumer {} no longer has the job, which may have begun to print; it is not started "
                "again unasked",
                options_.name);
        streams_.emplace(id, std::make_unique<Stream>(*this, id, order));
    }
    streams_.at(id)->begin_round(order.round());
}

wire::Job Consumer::as_ours(wire::Job job) const {
    if (!options_.serves_others) return job;
    job.set_format(options_.own.format());
    job.set_folder(options_.own.folder());
    job.set_ring(options_.own.ring());
    job.set_driver_wait_seconds(options_.own.driver_wait_seconds());
    job.clear_preview();
    std::set<std::string> taken;
    for (const auto& [id, stream] : streams_) {
        for (const wire::Page& page : stream->spec.pages()) taken.insert(page.stem());
    }
    claim_names(job, taken);
    return job;
}

void Consumer::describe(const wire::Message& command) {
    wire::Message reply = message_for(command.job());
    wire::Answer& answer = *reply.mutable_answer();
    answer.set_client(command.describe().client());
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
