#pragma once
#include <functional>
#include <thread>

#include "control/journal/journal.h"
#include "control/policy/policy.h"
#include "control/protocol/link.h"

namespace pressfeed::control {

/// A thread that connects a Scheduler to the links, the journal and the clock.
class SchedulerNode {
public:
    using Log = std::function<void(const std::string&)>;

    /// See Hub for `endpoint`. Without a journal it leads at once, and forgets its jobs when it ends.
    SchedulerNode(
        const Network& network, const std::string& endpoint, std::unique_ptr<Journal> journal = nullptr,
        Log log = [](const std::string&) {}, const Policy& policy = policies().front());
    SchedulerNode(const SchedulerNode&) = delete;
    SchedulerNode& operator=(const SchedulerNode&) = delete;
    ~SchedulerNode() { stop_.ring(); }

private:
    void run();
    void lead(const Journal::Term& term);

    std::unique_ptr<Journal> journal_;
    Log log_;
    const Policy& policy_;
    Hub hub_;
    io::Doorbell stop_;
    std::jthread thread_;
};

}  // namespace pressfeed::control
