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
};

/// A node ends when its name has been refused for so many heartbeats.
constexpr int kMostRefusals = 20;

/// Its first heartbeat, as far as both kinds go.
wire::Message introduce(const NodeOptions& options);

}  // namespace pressfeed::control
