#include "control/node/consumer_stream.h"

#include "control/node/job_sinks.h"
#include "control/protocol/job.h"
#include "dataplane/ring/growth.h"
#include "dataplane/ring/sizing.h"
#include "io/error.h"
#include "io/random.h"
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

ConsumerStream::ConsumerStream(Shared& shared, std::uint64_t id, const wire::Reserve& order)
    : band_bytes(order.job().band_bytes()),
      shared_(shared),
      id_(id),
      ring_id_(io::random_number()),
      spec_(order.job()),
      ring_(make_ring(order, shared.receiver->placement().node)),
      intake_(std::make_shared<dataplane::Intake>(ring_, report_to(shared.link, id))),
      may_start_(order.job().legs_size() == 1),
      thread_([this] { run(); }) {}

void ConsumerStream::tell(const std::function<void(wire::Message&)>& write) {
    wire::Message message = message_for(id_);
    const std::lock_guard lock(telling_);
    write(message);
    if (message.has_finished()) message.mutable_finished()->set_round(round_);
    if (!discarded_ && message.body_case() != wire::Message::BODY_NOT_SET)
        shared_.link.send(std::move(message));
}

void ConsumerStream::begin_round(std::uint64_t round) {
    tell([&](wire::Message& message) {
        round_ = round;
        if (account_) return static_cast<void>(*message.mutable_finished() = *account_);
        const dataplane::Intake::Contents contents = intake_->begin_round(round);
        wire::Reserved& reserved = *message.mutable_reserved();
        reserved.set_ring(ring_id_);
        reserved.set_ring_address(ring_->address());
        reserved.set_bands(ring_->layout().band_count());
        reserved.set_depth(ring_->size().depth);
        reserved.set_slots(ring_->size().slots);
        reserved.set_round(round);
        reserved.set_released(contents.released);
        for (const auto& [band, slot] : contents.bands) (*reserved.mutable_in_ring())[band] = slot;
        reserved.mutable_busy_slots()->Add(contents.busy.begin(), contents.busy.end());
        if (ready_) *reserved.mutable_ready() = *ready_;
        reserved.set_begun(begun_);
    });
}

void ConsumerStream::pull(const wire::Expel& order) {
    if (order.attempt().round() != round_) return;
    dataplane::Delivery delivery{
        order.attempt().ticket(), order.attempt().band(), order.attempt().slot(), {}};
    if (order.result().has_checksum()) delivery.checksum = order.result().checksum();
    delivery.packed_bytes = order.result().packed_bytes();
    link_bytes_ +=
        delivery.packed_bytes > 0 ? delivery.packed_bytes : ring_->layout().place(delivery.band).bytes;
    remote_ = remote_ || !order.data_address().empty();
    intake_->pull(order.data_address().empty() ? *shared_.local_receiver : *shared_.receiver,
                  order.data_address(), delivery);
}

void ConsumerStream::start() {
    may_start_ = true;
    news_.ring();
}

void ConsumerStream::withdraw() {
    shared_.turnstile.turn_away(place_, [this] {
        withdrawn_ = true;
        ring_->fail("it was held");
    });
    news_.ring();
}

void ConsumerStream::fail(const std::string& reason) {
    ring_->fail(reason);
    shared_.turnstile.turn_away(place_, [] {});
    news_.ring();
}

void ConsumerStream::repeat_account() {
    tell([this](wire::Message& message) {
        if (account_) *message.mutable_finished() = *account_;
    });
}

void ConsumerStream::discard() {
    tell([this](wire::Message&) { discarded_ = true; });
    fail("the consumer stopped");
}

void ConsumerStream::run() {
    io::name_thread("drain");
    wire::Finished account;
    try {
        drain(account);
    } catch (const std::exception& error) {
        ring_->fail(error.what());  // Tells the driver.
        account.set_error(error.what());
        account.set_underruns(ring_->underran() ? 1 : 0);
        // Its files are gone, so unless it has reached paper or another consumer has gone ahead, it can be
        // done again.
        const bool repeatable = !begun_ || (spec_.ring().empty() && spec_.legs_size() == 1);
        const bool rereadable = spec_.inputs().empty() || !spec_.inputs(0).live();
        account.set_own_fault(spec_.queued() && repeatable && rereadable && io::is_host_trouble(error));
    }
    shared_.turnstile.leave(place_);
    account.set_withdrawn(withdrawn_ || account.own_fault());
    account.set_bands(ring_->released());
    account.set_bytes(released_bytes_);
    account.set_ring_depth(ring_->size().depth);
    account.set_link_bytes(link_bytes_);
    const dataplane::TransportStats stats = (remote_ ? shared_.receiver : shared_.local_receiver)->stats();
    account.set_transport(remote_ ? shared_.transport : "shm");
    account.set_zero_copy(stats.zero_copy);
    account.set_dropped_packets(stats.dropped_packets);
    account.set_resent_packets(stats.resent_packets);
    account.set_longest_wait_seconds(seconds(times_.longest_wait));
    if (times_.first_band != Clock::time_point())
        account.set_seconds_since_first_band(seconds(Clock::now() - times_.first_band));
    if (released_bytes_ > 0) account.set_drain_seconds(seconds(times_.ended - times_.started));
    wire::Job& stored = *account.mutable_as_stored();
    stored.set_format(spec_.format());
    stored.set_folder(spec_.folder());
    for (const wire::Page& page : spec_.pages()) stored.add_pages()->set_stem(page.stem());
    tell([&](wire::Message& message) { account_ = *message.mutable_finished() = std::move(account); });
}

Clock::time_point ConsumerStream::await_turn(wire::Finished& account,
                                             std::optional<dataplane::DriverDoor>& door) {
    const std::optional<Turnstile::Turn> turn = shared_.turnstile.await(place_);
    ring_->throw_if_failed();
    Clock::time_point start = turn.value().start;
    const Clock::time_point first_in_line = Clock::now();
    if (!spec_.ring().empty())
        door.emplace(
            *ring_, spec_.ring(),
            std::chrono::milliseconds(static_cast<std::int64_t>(spec_.driver_wait_seconds() * 1000)));
    for (bool lacks_driver = false; (lacks_driver = door && !door->has_driver()) || !may_start_;
         start = Clock::now()) {
        tell([&](wire::Message& message) {
            if (ready_ && ready_->lacks_driver() == lacks_driver) return;
            message.mutable_ready()->set_lacks_driver(lacks_driver);
            ready_ = message.ready();
        });
        if (io::wait_readable({news_.fd(), door ? door->fd() : -1}, std::chrono::milliseconds(100)) ==
            news_.fd())
            news_.clear();
        ring_->throw_if_failed();
    }
    if (!shared_.turnstile.begin(place_)) ring_->throw_if_failed();
    tell([this](wire::Message& message) { message.mutable_begun(), begun_ = true; });
    if (door) door->let_in();
    if (turn->gap) account.set_gap_seconds(seconds(*turn->gap + (Clock::now() - first_in_line)));
    return start;
}

void ConsumerStream::drain(wire::Finished& account) {
    ring_->touch(ring_->size().depth);
    const FileNames::Claim names = shared_.names ? shared_.names->claim(spec_) : nullptr;
    const JobSinks sinks(spec_, ring_->layout());
    std::optional<dataplane::DriverDoor> door;
    dataplane::DrainOptions options{spec_.rate(), !spec_.ring().empty()};
    options.await_turn = [&] { return await_turn(account, door); };
    options.end_turn = [&](Clock::time_point next_due) {
        door.reset();
        shared_.turnstile.leave(place_, next_due);
    };

    dataplane::RingGrowth growth(*ring_, [this] {
        tell([this](wire::Message& message) { message.mutable_deepened()->set_depth(ring_->size().depth); });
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

}  // namespace pressfeed::control
