#include "control/node/client.h"

#include "io/error.h"

namespace pressfeed::control {
namespace {

using namespace std::chrono_literals;

// Long enough for a standby to take over.
constexpr auto kPatience = 8s;

}  // namespace

std::string no_answer_from(const std::string& scheduler) {
    return fmt::format(
        "no scheduler answers at {}: check the address, that this host has the same cluster key, and that "
        "one of them leads",
        scheduler);
}

wire::Answer Client::ask(wire::Message question) {
    question.set_job(new_job_id());
    const io::Doorbell never;
    wire::Batch batch;
    std::optional<wire::Answer> answer;
    bool taken = false;
    for (const Clock::time_point end = Clock::now() + kPatience; Clock::now() < end && !answer;) {
        link_.send(question, true);
        for (const Clock::time_point again = Clock::now() + 500ms;
             Clock::now() < again && !answer && link_.receive(batch, never.fd(), 500ms);) {
            for (const wire::Message& message : batch.messages()) {
                take(message);
                taken |= message.job() == question.job();
                if (message.job() == question.job() && message.has_answer() && !answer)
                    answer = message.answer();
            }
        }
    }
    if (!answer && taken)
        io::fail(
            "the scheduler has done it, but cannot write its journal, and would forget it in a restart; see "
            "pressfeed status");
    if (!answer) throw std::runtime_error(no_answer_from(scheduler_));
    if (!answer->error().empty()) throw std::runtime_error(answer->error());
    return *answer;
}

void Client::send(Followed& job) {
    job.submission.set_job(new_job_id());
    following_.push_back(&job);
    link_.send(job.submission, true);
    heard_ = Clock::now();
    next_call_ = heard_ + 1s;
}

void Client::take(const wire::Message& message) {
    const auto found = std::ranges::find(following_, message.job(),
                                         [](const Followed* job) { return job->submission.job(); });
    if (found == following_.end()) return;
    Followed& job = **found;
    heard_ = Clock::now();
    if (message.has_finished()) job.result = message.finished();
    if (message.has_answer()) job.result.emplace().set_error(message.answer().error());
    if (message.has_accepted()) {
        job.number = std::max(job.number, message.accepted().number());
        job.progress(message.accepted());
        if (job.detach && job.number != 0) job.result.emplace().set_number(job.number);
    }
    if (job.result) following_.erase(found);
}

void Client::call_again() {
    const bool unaccepted = std::ranges::count(following_, 0U, &Followed::number) > 0;
    // An accepted job goes on without us, so waiting for a scheduler that is away loses nothing.
    if (unaccepted && Clock::now() - heard_ > kPatience && scheduler_ != kInProcess)
        end_all(
            fmt::format("the scheduler at {} has not said whether it accepted the job; see pressfeed status "
                        "before submitting it again",
                        scheduler_));
    for (const Followed* job : following_) {
        wire::Message watch = message_for(job->submission.job());
        watch.mutable_watch();
        link_.send(job->number == 0 ? job->submission : watch, true);
    }
    if (cancelled_) cancel_all();
    next_call_ = Clock::now() + (unaccepted ? 1000ms : 250ms);
}

void Client::cancel_all() {
    cancelled_ = true;
    // The last first, so that it does not start in the other's place.
    for (auto job = following_.rbegin(); job != following_.rend(); ++job) {
        wire::Message cancel = message_for((*job)->submission.job());
        cancel.mutable_order()->set_action(wire::Order::CANCEL);
        link_.send(cancel, true);
    }
}

void Client::end_all(const std::string& error) {
    for (Followed* job : std::exchange(following_, {})) job->result.emplace().set_error(error);
}

void Client::follow(const io::Interrupts& interrupts, const std::function<bool()>& done,
                    const std::function<void()>& signalled) {
    for (wire::Batch batch; !done();) {
        if (!link_.receive(batch, interrupts.fd(), 250ms)) {
            const bool stop = interrupts.stop_requested();
            if (stop && cancelled_ && scheduler_ != kInProcess)
                end_all("stopped waiting; the job may not have been cancelled");
            if (stop) cancel_all();
            signalled();
        }
        for (const wire::Message& message : batch.messages()) take(message);
        if (Clock::now() >= next_call_) call_again();
    }
}

wire::Finished Client::run(Followed job, const io::Interrupts& interrupts,
                           const std::function<void()>& signalled) {
    send(job);
    follow(
        interrupts, [&] { return job.result.has_value(); }, signalled);
    return std::move(job.result).value_or(wire::Finished());
}

}  // namespace pressfeed::control
