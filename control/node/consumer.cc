#include "control/node/consumer.h"

#include "control/node/job_sinks.h"
#include "control/protocol/job.h"
#include "dataplane/drain/drain.h"
#include "dataplane/driver/door.h"
#include "dataplane/ring/growth.h"
#include "dataplane/ring/sizing.h"
#include "dataplane/transport/intake.h"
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

/// Sends Finished exactly once, when its output is committed or removed.
class Consumer::Job {
public:
    Job(Consumer& node, std::uint64_t id, const wire::Reserve& order)
        : node_(node),
          id_(id),
          spec_(order.job()),
          ring_(make_ring(order, node.receiver_->placement().node)),
          intake_(std::make_shared<dataplane::Intake>(ring_, report_to(node.link_, id))),
          thread_([this] { run(); }) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job() { fail("the consumer stopped"); }

    void pull(const wire::Expel& order) {
        dataplane::Delivery delivery{
            order.attempt().ticket(), order.attempt().band(), order.attempt().slot(), {}};
        if (order.result().has_checksum()) delivery.checksum = order.result().checksum();
        delivery.packed_bytes = order.result().packed_bytes();
        link_bytes_ +=
            delivery.packed_bytes > 0 ? delivery.packed_bytes : ring_->layout().place(delivery.band).bytes;
        intake_->pull(*node_.receiver_, order.data_address(), delivery);
    }

    void fail(const std::string& reason) { ring_->fail(reason); }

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
        account.set_bytes(released_bytes_);
        account.set_ring_depth(ring_->size().depth);
        account.set_link_bytes(link_bytes_);
        const dataplane::TransportStats stats = node_.receiver_->stats();
        account.set_zero_copy(stats.zero_copy);
        account.set_dropped_packets(stats.dropped_packets);
        account.set_resent_packets(stats.resent_packets);
        if (times_.first_band != Clock::time_point())
            account.set_seconds_since_first_band(seconds(Clock::now() - times_.first_band));
        if (released_bytes_ > 0) account.set_drain_seconds(seconds(times_.ended - times_.started));
        node_.link_.send(std::move(message));
    }

    void drain(wire::Finished& account) {
        announce_ring();  // Producers preload meanwhile.
        ring_->touch(ring_->size().depth);
        const JobSinks sinks(spec_, ring_->layout());
        std::optional<dataplane::DriverDoor> door;
        if (!spec_.ring().empty()) {
            door.emplace(
                *ring_, spec_.ring(),
                std::chrono::milliseconds(static_cast<std::int64_t>(spec_.driver_wait_seconds() * 1000)));
        }

        dataplane::RingGrowth growth(*ring_, [this] { announce_ring(); });
        const auto released = [&](dataplane::BandNumber band) {
            announce_release(band);
            growth.watch();
        };
        dataplane::drain(*ring_, sinks.all(), {spec_.rate(), door.has_value()}, released, times_);
        sinks.account_for(account);
    }

    void announce_ring() {
        wire::Message message = message_for(id_);
        wire::Reserved& reserved = *message.mutable_reserved();
        reserved.set_ring_address(ring_->address());
        reserved.set_bands(ring_->layout().band_count());
        reserved.set_depth(ring_->size().depth);
        reserved.set_slots(ring_->size().slots);
        node_.link_.send(std::move(message));
    }

    void announce_release(dataplane::BandNumber band) {
        released_bytes_ += ring_->layout().place(band).bytes;
        wire::Message message = message_for(id_);
        message.mutable_released()->set_bands(band + 1);
        message.mutable_released()->set_bytes(released_bytes_);
        node_.link_.send(std::move(message));
    }

    Consumer& node_;
    std::uint64_t id_;
    wire::Job spec_;
    std::shared_ptr<dataplane::Ring> ring_;
    std::shared_ptr<dataplane::Intake> intake_;
    std::uint64_t released_bytes_ = 0;
    std::atomic<std::uint64_t> link_bytes_{0};
    dataplane::DrainTimes times_;
    std::jthread thread_;
};

Consumer::Consumer(const Network& network, const ConsumerOptions& options)
    : options_(options),
      link_(network, options.scheduler, options.name),
      receiver_(dataplane::make_receiver(options.transport)),
      talker_([this] { talk(); }) {}

Consumer::~Consumer() { stop_.ring(); }

void Consumer::talk() {
    io::name_thread("consumer");
    io::pin_thread(receiver_->placement().near());  // The drains and connections that start here inherit it.
    wire::Message hello;
    hello.mutable_register_node()->set_protocol(options_.transport.protocol());
    hello.mutable_register_node()->set_consumer(true);
    link_.send(hello);
    wire::Batch batch;
    while (link_.receive(batch, stop_.fd())) {
        for (const wire::Message& command : batch.messages()) {
            try {
                obey(command);
            } catch (const std::exception& error) {
                if (jobs_.contains(command.job())) {
                    jobs_.at(command.job())->fail(error.what());
                    continue;
                }
                wire::Message refusal = message_for(command.job());
                refusal.mutable_finished()->set_error(error.what());
                link_.send(std::move(refusal));
            }
        }
    }
}

void Consumer::obey(const wire::Message& command) {
    if (command.has_reserve()) {
        jobs_.emplace(command.job(), std::make_unique<Job>(*this, command.job(), command.reserve()));
        return;
    }
    const auto job = jobs_.find(command.job());
    if (job == jobs_.end()) return;
    if (command.has_expel()) return job->second->pull(command.expel());
    // With a reason, Cleanup asks for the job's end. Without, it follows Finished, so nothing is left to wait
    // for.
    if (!command.cleanup().reason().empty()) return job->second->fail(command.cleanup().reason());
    if (command.has_cleanup()) jobs_.erase(job);
}

}  // namespace pressfeed::control
