#include "control/node/producer.h"

#include <algorithm>

#include "control/node/loaded_job.h"
#include "control/protocol/job.h"
#include "control/scheduler/scheduler.h"
#include "dataplane/band/packing.h"
#include "io/checksum.h"
#include "io/random.h"
#include "io/thread/threads.h"

namespace pressfeed::control {

struct Producer::Job {
    std::uint64_t id;
    wire::Preload order;
    dataplane::Layout layout;
    std::unique_ptr<LoadedJob> loaded;
    std::unique_ptr<dataplane::Outlet> outlet;  // Set before Preloaded is sent.
    int unanswered_beats = 0;
};

Producer::Producer(const Network& network, const ProducerOptions& options)
    : options_(options),
      sender_(dataplane::make_sender(options.transport)),
      link_(network, options.scheduler, options.name) {
    for (std::size_t i = 0; i < options.threads; ++i) {
        workers_.emplace_back([this, i](const std::stop_token& stop) { work(i, stop); });
    }
    talker_ = std::jthread([this] { talk(); });
}

void Producer::talk() {
    io::name_thread("producer");
    wire::Message heartbeat;
    heartbeat.mutable_register_node()->set_threads(options_.threads);
    heartbeat.mutable_register_node()->set_data_address(sender_->address());
    heartbeat.mutable_register_node()->set_protocol(options_.transport.protocol());
    heartbeat.mutable_register_node()->set_interfaces(
        std::max<std::size_t>(options_.transport.interfaces.size(), 1));
    heartbeat.mutable_register_node()->set_incarnation(io::random_number());
    dataplane::Clock::time_point next_beat;
    wire::Batch batch;
    do {
        for (const wire::Message& command : batch.messages()) {
            try {
                obey(command);
            } catch (const std::exception& error) {
                report_failure(command.job(), error);
            }
        }
        if (const auto now = dataplane::Clock::now(); now >= next_beat) {
            if (drop_orphaned_jobs()) heartbeat.mutable_register_node()->set_incarnation(io::random_number());
            heartbeat.mutable_register_node()->set_dropped_packets(sender_->dropped_packets());
            link_.send(heartbeat);
            next_beat = now + Scheduler::kTick;
        }
    } while (link_.receive(batch, stop_.fd(), Scheduler::kTick) || !stop_.rung());
    while (!jobs_.empty()) clean_up(jobs_.begin()->first);
}

// A scheduler that was killed sends no Cleanup. Beats are counted, not seconds, in case we slept too.
bool Producer::drop_orphaned_jobs() {
    const std::size_t before = jobs_.size();
    for (auto next = jobs_.begin(); next != jobs_.end();) {
        auto& [id, job] = *next++;
        if (++job->unanswered_beats > Scheduler::kPatience / Scheduler::kTick) clean_up(id);
    }
    return jobs_.size() < before;
}

void Producer::obey(const wire::Message& command) {
    if (command.has_preload()) {
        if (jobs_.contains(command.job())) clean_up(command.job());
        const wire::Job& spec = command.preload().job();
        jobs_[command.job()] =
            std::make_shared<Job>(Job{command.job(), command.preload(), layout_of(spec),
                                      load_job(spec, {options_.threads, command.preload().rank()}), nullptr});
        return enqueue({jobs_[command.job()], std::nullopt});
    }
    const auto job = jobs_.find(command.job());
    if (job == jobs_.end()) return;
    job->second->unanswered_beats = 0;
    if (command.has_compute()) return enqueue({job->second, command.compute()});
    if (command.cleanup().ticket() != 0) return job->second->outlet->withdraw(command.cleanup().ticket());
    if (command.has_cleanup()) clean_up(command.job());
}

// Jobs are served in the order that their tasks came, and within a job a retried band goes first.
void Producer::enqueue(Task task) {
    {
        const std::lock_guard lock(mutex_);
        const auto later = std::ranges::find_if(tasks_, [&](const Task& other) {
            return other.job == task.job && other.band && task.band && other.band->band() > task.band->band();
        });
        tasks_.insert(later, std::move(task));
    }
    queued_.notify_one();
}

void Producer::clean_up(std::uint64_t job) {
    const std::shared_ptr<Job> ended = std::move(jobs_.extract(job).mapped());
    ended->loaded->abandon();
    const std::lock_guard lock(mutex_);
    std::erase_if(tasks_, [&](const Task& task) { return task.job == ended; });
}

void Producer::work(std::size_t thread, const std::stop_token& stop) {
    io::name_thread("render");
    io::pin_thread(sender_->placement().for_worker(options_.first_thread + thread));
    // Decoding, draining and deciding all feed the renderers, and each is one thread that must not wait.
    io::lower_thread_priority();
    while (true) {
        std::unique_lock lock(mutex_);
        if (!queued_.wait(lock, stop, [this] { return !tasks_.empty(); })) return;
        const Task task = std::move(tasks_.front());
        tasks_.erase(tasks_.begin());
        lock.unlock();
        try {
            wire::Message reply = message_for(task.job->id);
            run(thread, task, reply);
            link_.send(std::move(reply));
        } catch (const std::exception& error) {
            report_failure(task.job->id, error);
        }
    }
}

void Producer::run(std::size_t thread, const Task& task, wire::Message& reply) {
    Job& job = *task.job;
    if (!task.band) {
        job.loaded->prepare();
        job.outlet = sender_->open(job.order.ring_address(), job.layout.largest_band(), job.order.depth());
        reply.mutable_preloaded();
        for (const std::string& warning : job.loaded->take_warnings())
            reply.mutable_preloaded()->add_warnings(warning);
        return;
    }
    const wire::Compute& attempt = *task.band;
    const dataplane::BandPlace place = job.layout.place(attempt.band());
    const dataplane::Bytes band = job.outlet->begin(attempt.ticket(), attempt.slot()).first(place.bytes);
    job.loaded->make(thread, place, band.data());
    reply.mutable_computed()->set_ticket(attempt.ticket());
    for (const std::string& warning : job.loaded->take_warnings())
        reply.mutable_computed()->add_warnings(warning);
    if (!job.outlet->stays_in_process()) reply.mutable_computed()->set_checksum(io::checksum(band));

    const wire::Job& spec = job.order.job();
    const std::size_t bytes = spec.compress() ? dataplane::pack_band(band) : band.size();
    if (bytes < band.size()) reply.mutable_computed()->set_packed_bytes(bytes);
    // A ticket is as good as a random number.
    if (static_cast<double>(attempt.ticket()) < spec.corrupt_share() * 0x1p64)
        band[attempt.ticket() % bytes] ^= 1;
    job.outlet->offer(attempt.ticket(), attempt.slot(), bytes);
}

void Producer::report_failure(std::uint64_t job, const std::exception& error) {
    wire::Message message = message_for(job);
    message.mutable_failed()->set_reason(error.what());
    link_.send(std::move(message));
}

}  // namespace pressfeed::control
