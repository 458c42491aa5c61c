#pragma once
#include <functional>

#include "control/protocol/link.h"
#include "io/process/interrupts.h"

namespace pressfeed::control {

/// Asks things of a scheduler, and goes on asking through a change of leader. One thread uses it.
class Client {
public:
    Client(const Network& network, const std::string& scheduler)
        : scheduler_(scheduler), link_(network, scheduler, "client") {}

    /// For what does no harm if it is asked twice. Throws the answer's error, or if none comes.
    wire::Answer ask(wire::Message question);

    struct Following {
        const io::Interrupts& interrupts;  // A stop signal cancels the job.
        std::function<void(const wire::Accepted&)> progress = [](const wire::Accepted&) {};
        std::function<void()> signalled = [] {};
        bool detach = false;  // Returns once the job is accepted, with only its number.
    };
    /// Sends a Submit or a reprint, and waits for that job's end.
    wire::Finished follow(wire::Message submission, const Following& how);

    void tell(wire::Message message) { link_.send(std::move(message)); }

private:
    std::string scheduler_;
    Link link_;
};

}  // namespace pressfeed::control
