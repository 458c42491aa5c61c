#pragma once
#include <condition_variable>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "control/protocol/link.h"
#include "dataplane/transport/transport.h"

namespace pressfeed::control {

struct ProducerOptions {
    std::string name;
    std::string scheduler = kInProcess;
    std::uint32_t threads = 0;
    std::uint32_t first_thread = 0;  // How many the producers before it on this host have.
    dataplane::TransportOptions transport;
};

/// Renders the bands that the scheduler asks for and offers them to the consumer. One thread talks to the
/// scheduler, so heartbeats go on however long a band takes; the others render.
class Producer {
public:
    Producer(const Network& network, const ProducerOptions& options);
    Producer(const Producer&) = delete;
    Producer& operator=(const Producer&) = delete;
    ~Producer() { stop_.ring(); }

private:
    struct Job;
    struct Task {
        std::shared_ptr<Job> job;
        std::optional<wire::Compute> band;  // Without one, the task is to preload.
    };

    void talk();
    void obey(const wire::Message& command);
    void enqueue(Task task);
    void clean_up(std::uint64_t job);
    bool drop_orphaned_jobs();
    void work(std::size_t thread, const std::stop_token& stop);
    void run(std::size_t thread, const Task& task, wire::Message& reply);
    void report_failure(std::uint64_t job, const std::exception& error);

    ProducerOptions options_;
    std::unique_ptr<dataplane::Sender> sender_;
    Link link_;
    io::Doorbell stop_;
    std::map<std::uint64_t, std::shared_ptr<Job>> jobs_;  // Of the talking thread.

    std::mutex mutex_;
    std::condition_variable_any queued_;
    std::vector<Task> tasks_;
    std::vector<std::jthread> workers_;
    std::jthread talker_;
};

}  // namespace pressfeed::control
