#include "control/node/client.h"

#include "io/error.h"

namespace pressfeed::control {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// Long enough for a standby to take over.
constexpr auto kPatience = 8s;

}  // namespace

wire::Answer Client::ask(wire::Message question) {
    question.set_job(new_job_id());
    const io::Doorbell never;
    wire::Batch batch;
    for (const Clock::time_point end = Clock::now() + kPatience; Clock::now() < end;) {
        link_.send(question, true);
        while (link_.receive(batch, never.fd(), 500ms)) {
            for (const wire::Message& message : batch.messages()) {
                if (message.job() != question.job() || !message.has_answer()) continue;
                if (!message.answer().error().empty()) throw std::runtime_error(message.answer().error());
                return message.answer();
            }
        }
    }
    io::fail("no scheduler answers at {}: check the address, and that this host has the same cluster key",
             scheduler_);
}

wire::Finished Client::follow(wire::Message submission, const Following& how) {
    submission.set_job(new_job_id());
    wire::Message watch = message_for(submission.job());
    watch.mutable_watch();
    wire::Message cancel = message_for(submission.job());
    cancel.mutable_order()->set_action(wire::Order::CANCEL);
    std::uint32_t number = 0;
    int stops = 0;
    Clock::time_point heard = Clock::now();
    Clock::time_point next_call;
    for (wire::Batch batch;;) {
        if (Clock::now() >= next_call) {
            // An accepted job goes on without us, so waiting for a scheduler that is away loses nothing.
            if (number == 0 && Clock::now() - heard > kPatience && scheduler_ != kInProcess)
                io::fail(
                    "the scheduler at {} has not said whether it accepted the job; see pressfeed status "
                    "before "
                    "submitting it again",
                    scheduler_);
            link_.send(number == 0 ? submission : watch, true);
            if (stops > 0) link_.send(cancel, true);
            next_call = Clock::now() + (number == 0 ? 1000ms : 250ms);
        }
        if (!link_.receive(batch, how.interrupts.fd(), 250ms)) {
            if (how.interrupts.stop_requested()) link_.send(cancel, true), ++stops;
            if (stops > 1 && scheduler_ != kInProcess)
                io::fail("stopped waiting; the job may not have been cancelled");
            how.signalled();
        }
        for (const wire::Message& message : batch.messages()) {
            if (message.job() != submission.job()) continue;
            if (message.has_finished()) return message.finished();
            if (message.has_answer()) throw std::runtime_error(message.answer().error());
            heard = Clock::now();
            number = std::max(number, message.accepted().number());
            how.progress(message.accepted());
        }
        if (!how.detach || number == 0) continue;
        wire::Finished accepted;
        accepted.set_number(number);
        return accepted;
    }
}

}  // namespace pressfeed::control
