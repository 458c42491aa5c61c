#pragma once
#include "control/cli/job_plan.h"
#include "control/node/client.h"
#include "control/node/consumer.h"
#include "control/node/producer.h"

namespace pressfeed::control {

/// How a long-running cluster is reached.
struct Access {
    std::string scheduler = "tcp://127.0.0.1:7465";  // Endpoints with commas between them, or "auto".
    std::string key_file;
};

struct Connection {
    explicit Connection(const Access& access);

    Network network;
    std::string endpoints;
};

struct SchedulerOptions {
    std::string listen;
    std::string key_file;
    std::string state;
    std::string etcd;
    bool announce = false;
    int policy = 0;
};

/// Resolves `auto`, which alone falls back. Returns a warning if it had to.
std::optional<std::string> choose_transport(dataplane::TransportOptions& transport, bool between_hosts);

wire::Answer ask_status(const Access& access);

// Each returns the exit status. Nodes run until they are stopped.

int run_scheduler(const SchedulerOptions& options);
int run_producer(ProducerOptions options, const Access& access);
int run_consumer(ConsumerOptions options, const Access& access);
int run_status(const Access& access, bool watch, bool json, bool only_wanted);
int run_order(const Access& access, const wire::Order& order);

}  // namespace pressfeed::control
