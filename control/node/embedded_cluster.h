#pragma once
#include <functional>
#include <list>
#include <map>

#include "control/node/client.h"
#include "control/node/consumer.h"
#include "control/node/producer.h"
#include "control/node/scheduler_node.h"
#include "io/process/child.h"
#include "io/process/interrupts.h"

namespace pressfeed::control {

struct ClusterOptions {
    std::uint32_t producers = 0;  // 0 is one.
    std::uint32_t threads = 0;    // For each producer; 0 shares the processors out.
    bool processes = false;       // Producers are child processes. Only with shm can they be anything else.
    std::string listen;           // An endpoint for producers that others start. None are started here then.
    std::string key_file;
    dataplane::TransportOptions transport;
};

/// A scheduler, a consumer and producers, for the life of one command.
class EmbeddedCluster {
public:
    /// Throws if the transport cannot start.
    explicit EmbeddedCluster(const ClusterOptions& options);

    /// Runs a job to its end.
    wire::Finished run(Client::Followed followed, const io::Interrupts& interrupts);

private:
    void report_ended_children();

    ClusterOptions options_;
    std::vector<int> producer_cpus_;
    std::string endpoint_;
    std::string key_;
    Network network_;
    SchedulerNode scheduler_;
    Client client_;
    std::optional<Consumer> consumer_;
    std::list<Producer> producers_;
    std::map<std::string, io::Child> children_;
};

}  // namespace pressfeed::control
