#include "control/scheduler/outbox.h"

#include <algorithm>

#include "control/protocol/job.h"

namespace pressfeed::control {
namespace {

bool is_promise(const wire::Message& message) {
    return message.has_accepted() || message.has_finished() || message.has_answer() || message.has_go() ||
           message.keep().release() || (message.has_cleanup() && message.cleanup().ticket() == 0);
}

}  // namespace

void Outbox::post(std::vector<Command>& commands, std::vector<wire::Record>& to_store,
                  std::vector<Command>& to_send) {
    const std::uint64_t before = posted_;
    for (Command& command : commands) {
        wire::Message& message = command.message;
        if (message.has_record()) to_store.push_back(std::move(*message.mutable_record())), ++posted_;
        // The answer to an order has an id of its own, and follows the record that the order changed.
        if (message.has_record() || (message.has_answer() && posted_ > before))
            unstored_[job_of(message.job())].until = posted_;
        if (message.has_record()) continue;
        const auto job = unstored_.find(job_of(message.job()));
        // Nothing depends on the order of these two, and a press waits for neither.
        if (job == unstored_.end() || message.has_expel() || !message.cleanup().reason().empty()) {
            to_send.push_back(std::move(command));
            continue;
        }
        std::vector<Held>& held = job->second.held;
        const auto last = std::find_if(held.rbegin(), held.rend(), [&](const Held& other) {
            return other.command.to == command.to && other.command.message.job() == message.job();
        });
        if (message.has_accepted()) {
            to_send.push_back(command);  // Without its number, it only says that the scheduler is there.
            to_send.back().message.mutable_accepted()->clear_number();
        }
        if (message.has_answer()) {
            to_send.push_back({command.to, {}});
            to_send.back().message.set_job(message.job());
        }
        if (last == held.rend() && !is_promise(message)) {
            to_send.push_back(std::move(command));
        } else if (last != held.rend() && is_promise(message) &&
                   last->command.message.body_case() == message.body_case() &&
                   last->command.message.cleanup().ticket() == 0 && last->until == job->second.until) {
            last->command = std::move(command);  // These are repeated for as long as the journal stalls.
        } else {
            held.push_back({job->second.until, std::move(command)});
        }
    }
    commands.clear();
}

void Outbox::note_stored(std::uint64_t records, std::vector<Command>& to_send) {
    std::vector<Held> freed;
    for (auto& [id, job] : unstored_) {
        const auto end =
            std::ranges::find_if(job.held, [&](const Held& held) { return held.until > records; });
        std::move(job.held.begin(), end, std::back_inserter(freed));
        job.held.erase(job.held.begin(), end);
    }
    std::erase_if(unstored_, [&](const auto& entry) { return entry.second.until <= records; });
    // A consumer prints jobs in the order in which it is told to.
    std::ranges::stable_sort(freed, {}, &Held::until);
    for (Held& held : freed) to_send.push_back(std::move(held.command));
}

}  // namespace pressfeed::control
