#pragma once
#include <thread>

#include "control/protocol/link.h"

namespace pressfeed::control {

// A node broadcasts a tag that follows from the cluster key, and each of that cluster's schedulers answers
// with its endpoint. A false answer gains nothing, since a link accepts only a scheduler that has the key.

/// Answers for as long as it exists.
class Beacon {
public:
    Beacon(const Network& network, const std::string& endpoint);
    Beacon(const Beacon&) = delete;
    Beacon& operator=(const Beacon&) = delete;
    ~Beacon() { stop_.ring(); }

private:
    io::Descriptor socket_;
    io::Doorbell stop_;
    std::jthread thread_;
};

/// The endpoints of the schedulers on this host's IPv4 networks, with commas between them. Throws if none
/// answers.
std::string discover_schedulers(const Network& network);

}  // namespace pressfeed::control
