#include "control/node/producer.h"

#include <algorithm>
#include <condition_variable>

#include "control/blocks/job_inputs.h"
#include "control/protocol/job.h"
#include "control/scheduler/scheduler.h"
#include "dataplane/band/packing.h"
#include "io/checksum.h"
#include "io/error.h"
#include "io/random.h"
#include "io/thread/spare_processors.h"
#include "io/thread/threads.h"

namespace pressfeed::control {
namespace {

double thread_seconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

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

/// Its first thread preloads it, and starts the others.
class Producer::Stream {
public:
    Stream(Producer& node, std::uint64_t id, const wire::Preload& given)
        : order(as_ours(given, node.options_)),
          node_(node),
          id_(id),
          layout_(layout_of(order.job())),
          inputs_(order.job(), node.options_.serves_others ? &node.cache_ : nullptr),
          first_([this] { run(); }) {}
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream() { stop(); }

    /// The scheduler has lost track of it, and starts afresh.
    void preload_again() {
        const std::lock_guard lock(mutex_);
        tasks_.clear();
        if (outlet_) report_preloaded();
    }

    /// A band that is retried goes first.
    void compute(const wire::Compute& task) {
        const std::lock_guard lock(mutex_);
        tasks_.emplace(task.band(), task);
        queued_.notify_one();
    }

    void withdraw(Ticket ticket) {
        const std::lock_guard lock(mutex_);
        if (outlet_) outlet_->withdraw(ticket);
    }

    void stop() {
        const std::lock_guard lock(mutex_);
        stopped_ = true;
        inputs_.abandon();
        if (loaded_) loaded_->abandon();
        queued_.notify_all();
    }

    const wire::Preload order;
    int unanswered_beats = 0;
    std::atomic<bool> ended = false;

private:
    void run() {
        enter(0);
        reporting_failure([this] {
            load();
            dataplane::Sender* sender =
                order.ring_address().empty() ? node_.sender_.get() : node_.local_sender_.get();
            if (sender == nullptr) io::fail("this producer has no such transport");
            std::unique_ptr<dataplane::Outlet> outlet =
                sender->open(order.ring_address(), layout_.largest_band(), order.depth());
            std::unique_lock lock(mutex_);
            outlet_ = std::move(outlet);
            report_preloaded();
            lock.unlock();
            std::vector<std::jthread> others;
            others.reserve(node_.options_.threads);
            for (std::size_t thread = 1;
                 thread < std::min<std::size_t>(node_.options_.threads, layout_.band_count()); ++thread)
                others.emplace_back([this, thread] { enter(thread), work(thread); });
            work(0);
        });
        // Ending interpreters and freeing memory take too long for the thread that talks.
        std::unique_lock lock(mutex_);
        queued_.wait(lock, [this] { return stopped_; });
        std::pair done(std::move(loaded_), std::move(outlet_));
        lock.unlock();
        done = {};
        ended = true;
    }

    void load() {
        wire::Job job = order.job();
        inputs_.complete(job);
        std::unique_ptr<LoadedJob> loaded =
            load_job(job, {node_.options_.threads, order.rank(), &inputs_, &node_.plans_});
        std::unique_lock lock(mutex_);
        if (stopped_) io::fail("cancelled");
        loaded_ = std::move(loaded);
        lock.unlock();
        loaded_->prepare();
    }

    void enter(std::size_t thread) const {
        io::name_thread("render");
        const dataplane::Sender& sender = node_.sender_ ? *node_.sender_ : *node_.local_sender_;
        io::pin_thread(sender.placement().for_worker(node_.options_.first_thread + thread));
        // Decoding, draining and deciding all feed the renderers, and each is one thread that must not wait.
        // A press comes before a job that has no rate. The other threads inherit this.
        if (thread == 0) io::lower_thread_priority();
        if (thread == 0 && order.job().queued() && order.job().rate() == 0) io::lower_thread_priority();
    }

    void report_preloaded() {
        wire::Message reply = message_for(id_);
        reply.mutable_preloaded();
        for (const std::string& warning : loaded_->take_warnings())
            reply.mutable_preloaded()->add_warnings(warning);
        node_.link_.send(std::move(reply));
    }

    void work(std::size_t thread) {
        while (true) {
            std::unique_lock lock(mutex_);
            queued_.wait(lock, [this] { return stopped_ || !tasks_.empty(); });
            if (stopped_) return;
            const wire::Compute task = tasks_.extract(tasks_.begin()).mapped();
            lock.unlock();
            reporting_failure([&] {
                if (!outlet_->enter(task.slot(), task.round())) return;
                wire::Message reply = message_for(id_);
                {
                    const std::unique_ptr<void, std::function<void(void*)>> leaving(
                        this, [&](void*) { outlet_->leave(task.slot()); });
                    render(thread, task, *reply.mutable_computed());
                }
                node_.link_.send(std::move(reply));
            });
        }
    }

    void render(std::size_t thread, const wire::Compute& attempt, wire::Computed& result) {
        const double start = thread_seconds();
        const dataplane::BandPlace place = layout_.place(attempt.band());
        const dataplane::Bytes slot = outlet_->begin(attempt.ticket(), attempt.slot());
        if (slot.size() < place.bytes) io::fail("the ring is not this job's");
        const dataplane::Bytes band = slot.first(place.bytes);
        loaded_->make(thread, place, band.data());
        result.set_ticket(attempt.ticket());
        for (const std::string& warning : loaded_->take_warnings()) result.add_warnings(warning);
        if (!outlet_->stays_in_process()) result.set_checksum(io::checksum(band));

        const std::size_t bytes =
            order.job().compress() && order.ring_address().empty() ? dataplane::pack_band(band) : band.size();
        if (bytes < band.size()) result.set_packed_bytes(bytes);
        // A ticket is as good as a random number.
        if (static_cast<double>(attempt.ticket()) < order.job().corrupt_share() * 0x1p64)
            band[attempt.ticket() % bytes] ^= 1;
        outlet_->offer(attempt.ticket(), attempt.slot(), bytes);
        result.set_processor_seconds(thread_seconds() - start);
    }

    void reporting_failure(const std::function<void()>& action) {
        try {
            action();
        } catch (const std::exception& error) {
            wire::Message message = message_for(id_);
            message.mutable_failed()->set_reason(error.what());
            message.mutable_failed()->set_own_fault(inputs_.failed());
            const std::lock_guard lock(mutex_);
            if (!stopped_) node_.link_.send(std::move(message));
        }
    }

    Producer& node_;
    const std::uint64_t id_;
    const dataplane::Layout layout_;
    JobInputs inputs_;
    std::unique_ptr<LoadedJob> loaded_;
    std::unique_ptr<dataplane::Outlet> outlet_;
    std::mutex mutex_;
    std::condition_variable queued_;
    std::multimap<BandNumber, wire::Compute> tasks_;
    bool stopped_ = false;
    std::jthread first_;
};

Producer::Producer(const Network& network, const ProducerOptions& options)
    : options_(options),
      local_sender_(dataplane::make_sender({})),
      sender_(options.transport.name == "shm" ? nullptr : dataplane::make_sender(options.transport)),
      cache_(options.cache),
      link_(network, options.scheduler, options.name),
      talker_([this] { talk(); }) {}

Producer::~Producer() { stop_.ring(); }

void Producer::talk() {
    io::name_thread("producer");
    wire::Message heartbeat = introduce(options_);
    wire::Register& facts = *heartbeat.mutable_register_node();
    facts.set_threads(options_.threads);
    facts.set_processors(io::allowed_cpus().size());
    facts.set_capacity(options_.capacity);
    facts.set_capacity_is_given(options_.capacity_is_given);
    if (sender_) facts.set_data_address(sender_->address());
    std::optional<io::SpareProcessors> spare;
    if (options_.serves_others) spare.emplace();
    dataplane::Clock::time_point next_beat;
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
            ending_.remove_if([](const std::unique_ptr<Stream>& stream) { return stream->ended.load(); });
            if (drop_orphans()) facts.set_incarnation(io::random_number());
            if (sender_) facts.set_dropped_packets(sender_->dropped_packets());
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
        streams_.emplace(command.job(), std::make_unique<Stream>(*this, command.job(), command.preload()));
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
