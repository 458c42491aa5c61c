#pragma once
#include "control/protocol/link.h"
#include "dataplane/transport/transport.h"

namespace pressfeed::control {

/// What producers and consumers have in common.
struct NodeOptions {
    std::string name;
    std::string scheduler = kInProcess;
    /// Its name may be "shm" for no network at all.
    dataplane::TransportOptions transport;
    bool shares_memory = true;  // With nodes that can.
    std::string rack;
    std::string host;
    double bandwidth = 0;
    /// It serves jobs from others, so it takes no path from a job, and has folders and limits of its own.
    bool serves_others = false;
    wire::Host about;
};

/// How a node learns that it is to end: it has drained, or its name is refused.
class Dismissal {
public:
    /// For the thread that talks to the scheduler.
    void take(const wire::Dismiss& order);
    [[nodiscard]] int fd() const { return bell_.fd(); }
    /// Empty unless it has been refused.
    [[nodiscard]] std::string refusal() const { return dismissed_ ? reason_ : ""; }

private:
    int refusals_ = 0;
    std::string reason_;
    std::atomic<bool> dismissed_ = false;
    io::Doorbell bell_;
};

/// Its first heartbeat, as far as both kinds go.
wire::Message introduce(const NodeOptions& options);

}  // namespace pressfeed::control
