#include "control/node/producer_stream.h"

#include "control/protocol/job.h"
#include "dataplane/band/packing.h"
#include "io/checksum.h"
#include "io/error.h"
#include "io/thread/threads.h"

namespace pressfeed::control {
namespace {

using dataplane::Clock;

double seconds_since(Clock::time_point time) {
    return std::chrono::duration<double>(Clock::now() - time).count();
}

}  // namespace

ProducerStream::ProducerStream(Shared& shared, std::uint64_t id, wire::Preload preload)
    : order(std::move(preload)),
      shared_(shared),
      id_(id),
      layout_(layout_of(order.job())),
      inputs_(order.job(), shared.cache.get()),
      sealing_("seal", shared.threads),
      tuner_(shared.tuning, shared.threads, io::allowed_cpus().size()),
      first_([this] { run(); }) {}

void ProducerStream::preload_again() {
    const std::lock_guard lock(mutex_);
    tasks_.clear();
    if (outlet_) report_preloaded();
}

void ProducerStream::compute(const wire::Compute& task) {
    const std::lock_guard lock(mutex_);
    tasks_.emplace(task.band(), std::pair(task, Clock::now()));
    queued_.notify_one();
}

void ProducerStream::withdraw(dataplane::Ticket ticket) {
    const std::lock_guard lock(mutex_);
    if (outlet_) outlet_->withdraw(ticket);
}

void ProducerStream::stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    inputs_.abandon();
    if (loaded_) loaded_->abandon();
    queued_.notify_all();
    retuned_.notify_all();
}

void ProducerStream::add_state(wire::Tuning& state) {
    const std::lock_guard lock(mutex_);
    state.set_in_flight(std::max(state.in_flight(), tuner_.in_flight()));
    state.set_fetch_queued(state.fetch_queued() || tuner_.fetch_queued());
    state.set_seal_queued(state.seal_queued() || tuner_.seal_queued());
    state.set_searching(state.searching() || tuner_.searching());
}

void ProducerStream::run() {
    const io::Account::Member member(account_);
    place_thread(0);
    reporting_failure([this] {
        load();
        work(0);
    });
    // Ending interpreters and freeing memory take too long for the thread that talks.
    std::unique_lock lock(mutex_);
    retuned_.wait(lock, [this] { return stopped_; });
    lock.unlock();
    others_.clear();
    sealing_.finish();
    lock.lock();
    std::pair done(std::move(loaded_), std::move(outlet_));
    lock.unlock();
    done = {};
    inputs_.fetching.finish();
    ended = true;
}

void ProducerStream::load() {
    inputs_.fetching.set_queued(tuner_.fetch_queued());
    sealing_.set_queued(tuner_.seal_queued());
    wire::Job job = order.job();
    inputs_.complete(job);
    std::unique_ptr<LoadedJob> loaded =
        load_job(job, {shared_.threads, order.rank(), &inputs_, tuner_.most_in_flight()});
    std::unique_lock lock(mutex_);
    if (stopped_) io::fail("cancelled");
    loaded_ = std::move(loaded);
    lock.unlock();
    loaded_->prepare();
    dataplane::Sender* sender =
        order.ring_address().empty() ? shared_.sender.get() : shared_.local_sender.get();
    if (sender == nullptr) io::fail("this producer has no such transport");
    std::unique_ptr<dataplane::Outlet> outlet =
        sender->open(order.ring_address(), layout_.largest_band(), order.depth());
    lock.lock();
    outlet_ = std::move(outlet);
    report_preloaded();
    sampled_ = Clock::now();
    start_threads();
}

void ProducerStream::start_threads() {
    while (!stopped_ &&
           others_.size() + 1 < std::min<std::uint64_t>(tuner_.in_flight(), layout_.band_count()))
        others_.emplace_back(
            io::Charged([this, thread = others_.size() + 1] { place_thread(thread), work(thread); }));
}

void ProducerStream::place_thread(std::size_t thread) const {
    io::name_thread("render");
    const dataplane::Sender& sender = shared_.sender ? *shared_.sender : *shared_.local_sender;
    io::pin_thread(sender.placement().for_worker(shared_.first_thread + thread % shared_.threads));
    // Decoding, draining and deciding all feed the renderers, and each is one thread that must not wait.
    // A press comes before a job that has no rate. The other threads inherit this.
    if (thread == 0) io::lower_thread_priority();
    if (thread == 0 && order.job().queued() && order.job().rate() == 0) io::lower_thread_priority();
}

void ProducerStream::report_preloaded() {
    wire::Message reply = message_for(id_);
    reply.mutable_preloaded()->set_processor_seconds(account_->take_seconds());
    for (const std::string& warning : loaded_->take_warnings())
        reply.mutable_preloaded()->add_warnings(warning);
    shared_.link.send(std::move(reply));
}

void ProducerStream::work(std::size_t thread) {
    std::unique_lock lock(mutex_);
    while (!stopped_) {
        if (thread >= tuner_.in_flight() || tasks_.empty()) {
            (thread >= tuner_.in_flight() ? retuned_ : queued_).wait(lock);
            continue;
        }
        const std::pair task = tasks_.extract(tasks_.begin()).mapped();
        lock.unlock();
        const Clock::time_point start = Clock::now();
        std::size_t bytes = 0;
        reporting_failure([&] { bytes = render(thread, task.first); });
        const double seconds = seconds_since(start);
        lock.lock();
        sample_.latency_seconds += seconds_since(task.second);
        if (bytes > 0) tune(bytes, seconds);
    }
}

std::size_t ProducerStream::render(std::size_t thread, const wire::Compute& task) {
    if (!outlet_->enter(task.slot(), task.round())) return 0;
    const auto entered = std::make_shared<std::shared_ptr<void>>(
        this, [this, slot = task.slot()](void*) { outlet_->leave(slot); });
    const dataplane::BandPlace place = layout_.place(task.band());
    const dataplane::Bytes slot = outlet_->begin(task.ticket(), task.slot());
    if (slot.size() < place.bytes) io::fail("the ring is not this job's");
    loaded_->make(thread, place, slot.data());
    sealing_.run([this, task, entered, band = slot.first(place.bytes)] {
        reporting_failure([&] {
            wire::Message reply = message_for(id_);
            seal(task, band, *reply.mutable_computed());
            entered->reset();
            shared_.link.send(std::move(reply));
        });
    });
    return place.bytes;
}

void ProducerStream::seal(const wire::Compute& task, dataplane::Bytes band, wire::Computed& result) {
    const Stage::Timer timer(sealing_);
    result.set_ticket(task.ticket());
    for (const std::string& warning : loaded_->take_warnings()) result.add_warnings(warning);
    if (!outlet_->stays_in_process()) result.set_checksum(io::checksum(band));
    const std::size_t bytes =
        order.job().compress() && order.ring_address().empty() ? dataplane::pack_band(band) : band.size();
    if (bytes < band.size()) result.set_packed_bytes(bytes);
    // A ticket is as good as a random number.
    if (static_cast<double>(task.ticket()) < order.job().corrupt_share() * 0x1p64)
        band[task.ticket() % bytes] ^= 1;
    outlet_->offer(task.ticket(), task.slot(), bytes);
    result.set_processor_seconds(account_->take_seconds());
    unsampled_seconds_ += result.processor_seconds();
}

void ProducerStream::tune(std::size_t bytes, double render_seconds) {
    constexpr double kSampleSeconds = 0.02;
    sample_.bytes += static_cast<double>(bytes);
    sample_.render_seconds += render_seconds;
    sample_.backlog += tasks_.empty() ? 0 : 1;
    if (++sampled_bands_ < tuner_.in_flight() || seconds_since(sampled_) < kSampleSeconds) return;
    sample_.seconds = seconds_since(std::exchange(sampled_, Clock::now()));
    sample_.backlog /= std::exchange(sampled_bands_, 0);
    sample_.fetch_seconds = inputs_.fetching.take_seconds();
    sample_.seal_seconds = sealing_.take_seconds();
    sample_.processor_seconds = unsampled_seconds_.exchange(0);
    const std::uint32_t before = tuner_.in_flight();
    tuner_.take(std::exchange(sample_, {}));
    inputs_.fetching.set_queued(tuner_.fetch_queued());
    sealing_.set_queued(tuner_.seal_queued());
    if (tuner_.in_flight() == before) return;
    start_threads();
    queued_.notify_all();
    retuned_.notify_all();
}

void ProducerStream::reporting_failure(const std::function<void()>& action) {
    try {
        action();
    } catch (const std::exception& error) {
        wire::Message message = message_for(id_);
        message.mutable_failed()->set_reason(error.what());
        message.mutable_failed()->set_own_fault(inputs_.failed() ||
                                                (order.job().queued() && io::is_host_trouble(error)));
        const std::lock_guard lock(mutex_);
        if (!stopped_) shared_.link.send(std::move(message));
    }
}

}  // namespace pressfeed::control
