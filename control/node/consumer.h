#pragma once
#include <map>
#include <thread>

#include "control/protocol/link.h"
#include "dataplane/transport/transport.h"

namespace pressfeed::control {

struct ConsumerOptions {
    std::string name;
    std::string scheduler = kInProcess;
    dataplane::TransportOptions transport;
};

/// Keeps a ring for each job, pulls bands into it, and drains it on a thread of the job's own.
class Consumer {
public:
    Consumer(const Network& network, const ConsumerOptions& options);
    Consumer(const Consumer&) = delete;
    Consumer& operator=(const Consumer&) = delete;
    ~Consumer();

private:
    class Job;

    void talk();
    void obey(const wire::Message& command);

    ConsumerOptions options_;
    Link link_;
    std::unique_ptr<dataplane::Receiver> receiver_;
    io::Doorbell stop_;
    std::map<std::uint64_t, std::unique_ptr<Job>> jobs_;
    std::jthread talker_;
};

}  // namespace pressfeed::control
