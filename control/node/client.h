#pragma once
#include <functional>
#include <list>
#include <optional>

#include "control/protocol/link.h"
#include "io/process/interrupts.h"

namespace pressfeed::control {

/// What to tell someone whose scheduler is silent.
std::string no_answer_from(const std::string& scheduler);

/// Asks things of a scheduler, and goes on asking through a change of leader. One thread uses it.
class Client {
public:
    Client(const Network& network, const std::string& scheduler)
        : scheduler_(scheduler), link_(network, scheduler, "client") {}

    /// For what does no harm if it is asked twice. Throws the answer's error, or if none comes.
    wire::Answer ask(wire::Message question);

    /// A job that has been sent.
    struct Followed {
        wire::Message submission;  // A Submit or a reprint.
        std::function<void(const wire::Accepted&)> progress = [](const wire::Accepted&) {};
        bool detach = false;  // Its result is then only its number, as soon as it has one.
        std::uint32_t number = 0;
        std::optional<wire::Finished> result;
    };
    /// The job stays where it is until it has its result.
    void send(Followed& job);
    /// Follows all that have been sent until `done`. A stop signal cancels them.
    void follow(
        const io::Interrupts& interrupts, const std::function<bool()>& done,
        const std::function<void()>& signalled = [] {});
    /// Sends one, and follows it to its result.
    wire::Finished run(
        Followed job, const io::Interrupts& interrupts, const std::function<void()>& signalled = [] {});
    void cancel_all();
    [[nodiscard]] bool cancelled() const { return cancelled_; }

    void tell(wire::Message message) { link_.send(std::move(message)); }

private:
    using Clock = std::chrono::steady_clock;

    void take(const wire::Message& message);
    void call_again();
    void end_all(const std::string& error);

    std::string scheduler_;
    Link link_;
    std::list<Followed*> following_;
    bool cancelled_ = false;
    Clock::time_point heard_;
    Clock::time_point next_call_;
};

}  // namespace pressfeed::control
