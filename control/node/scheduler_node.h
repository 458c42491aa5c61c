#pragma once
#include <thread>

#include "control/protocol/link.h"

namespace pressfeed::control {

/// A thread that connects a Scheduler to the links and the clock.
class SchedulerNode {
public:
    /// See Hub for `endpoint`.
    SchedulerNode(const Network& network, const std::string& endpoint);
    SchedulerNode(const SchedulerNode&) = delete;
    SchedulerNode& operator=(const SchedulerNode&) = delete;
    ~SchedulerNode() { stop_.ring(); }

private:
    void run();

    Hub hub_;
    io::Doorbell stop_;
    std::jthread thread_;
};

}  // namespace pressfeed::control
