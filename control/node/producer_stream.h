#pragma once
#include <map>

#include "control/blocks/job_inputs.h"
#include "control/node/loaded_job.h"
#include "control/protocol/link.h"
#include "control/tuning/tuner.h"
#include "dataplane/transport/transport.h"
#include "io/thread/account.h"

namespace pressfeed::control {

/// One stream's bands on a producer. Its first thread preloads it, and starts the others. The thread that
/// talks to the scheduler calls it, and is never kept waiting.
class ProducerStream {
public:
    /// What a producer's streams share.
    struct Shared {
        Link& link;
        std::uint32_t threads;
        std::uint32_t first_thread;
        TuningOptions tuning;
        std::unique_ptr<dataplane::Sender> local_sender;
        std::unique_ptr<dataplane::Sender> sender;  // Null if it has no network.
        std::unique_ptr<InputCache> cache;          // Null if it opens paths.
    };

    ProducerStream(Shared& shared, std::uint64_t id, wire::Preload preload);
    ProducerStream(const ProducerStream&) = delete;
    ProducerStream& operator=(const ProducerStream&) = delete;
    ~ProducerStream() { stop(); }

    /// The scheduler has lost track of it, and starts afresh.
    void preload_again();
    /// A band that is retried goes first.
    void compute(const wire::Compute& task);
    void withdraw(dataplane::Ticket ticket);
    void stop();
    void add_state(wire::Tuning& state);

    const wire::Preload order;
    int unanswered_beats = 0;
    std::atomic<bool> ended = false;

private:
    void run();
    void load();
    void place_thread(std::size_t thread) const;
    void report_preloaded();
    void start_threads();
    void work(std::size_t thread);
    /// Returns its bytes.
    std::size_t render(std::size_t thread, const wire::Compute& task);
    void seal(const wire::Compute& task, dataplane::Bytes band, wire::Computed& result);
    void tune(std::size_t bytes, double render_seconds);
    void reporting_failure(const std::function<void()>& action);

    Shared& shared_;
    const std::uint64_t id_;
    const dataplane::Layout layout_;
    const std::shared_ptr<io::Account> account_ = std::make_shared<io::Account>();
    std::atomic<double> unsampled_seconds_ = 0;
    JobInputs inputs_;
    Stage sealing_;
    std::unique_ptr<LoadedJob> loaded_;
    std::unique_ptr<dataplane::Outlet> outlet_;
    std::mutex mutex_;
    std::condition_variable queued_;
    std::condition_variable retuned_;  // For the threads that are not wanted at present.
    std::multimap<dataplane::BandNumber, std::pair<wire::Compute, dataplane::Clock::time_point>>
        tasks_;  // And when each came.
    bool stopped_ = false;
    Tuner tuner_;
    Tuner::Sample sample_;
    std::uint32_t sampled_bands_ = 0;
    dataplane::Clock::time_point sampled_;
    std::vector<std::jthread> others_;
    std::jthread first_;
};

}  // namespace pressfeed::control
