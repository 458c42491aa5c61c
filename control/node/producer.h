#pragma once
#include <list>
#include <map>
#include <thread>

#include "control/node/identity.h"
#include "control/node/producer_stream.h"

namespace pressfeed::control {

struct ProducerOptions : NodeOptions {
    std::uint32_t threads = 0;
    std::uint32_t first_thread = 0;  // How many the producers before it on this host have.
    double capacity = 0;             // If 0, it follows from the reference job.
    TuningOptions tuning;
    CacheOptions cache;
    wire::Job own;  // If it serves others: its spool and its limits.
};

/// Renders the bands that the scheduler asks for and offers them to the consumer. One thread talks to the
/// scheduler, so heartbeats go on however long a band takes. Each stream has rendering threads of its own, so
/// one that waits for an input or an interpreter holds up no other.
class Producer {
public:
    Producer(const Network& network, const ProducerOptions& options);
    Producer(const Producer&) = delete;
    Producer& operator=(const Producer&) = delete;
    ~Producer();

    /// Asks to be relieved of its streams.
    void drain() { draining_ = true; }
    [[nodiscard]] Link& link() { return link_; }
    [[nodiscard]] const Dismissal& dismissal() const { return dismissal_; }

private:
    void talk();
    void obey(const wire::Message& command);
    void clean_up(std::uint64_t stream);
    bool drop_orphans();

    ProducerOptions options_;
    Link link_;
    ProducerStream::Shared shared_;
    io::Doorbell stop_;
    Dismissal dismissal_;
    std::atomic<bool> draining_ = false;
    // Of the talking thread.
    std::map<std::uint64_t, std::unique_ptr<ProducerStream>> streams_;
    std::list<std::unique_ptr<ProducerStream>> ending_;
    std::jthread talker_;
};

}  // namespace pressfeed::control
