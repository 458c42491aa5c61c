#include "control/node/scheduler_node.h"

#include <fmt/core.h>

#include "control/journal/writer.h"
#include "control/scheduler/outbox.h"
#include "control/scheduler/scheduler.h"
#include "io/error.h"
#include "io/random.h"
#include "io/thread/threads.h"

namespace pressfeed::control {

SchedulerNode::SchedulerNode(const Network& network, const std::string& endpoint,
                             std::unique_ptr<Journal> journal, Log log, const Policy& policy)
    : journal_(std::move(journal)),
      log_(std::move(log)),
      policy_(policy),
      hub_(network, endpoint),
      thread_([this] { run(); }) {}

void SchedulerNode::run() {
    io::name_thread("scheduler");
    std::string said;
    const auto say = [&](const std::string& text) {
        if (std::exchange(said, text) != text) log_(text);
    };
    while (!stop_.rung()) {
        try {
            const std::optional<Journal::Term> term =
                journal_ ? journal_->take_lead() : Journal::Term{Journal::epoch_now(), {}};
            say(term ? fmt::format("leading, with {} job(s) in the journal",
                                   std::ranges::count(term->records, false, &wire::Record::has_learned))
                     : "standing by");
            if (term) lead(*term);
        } catch (const std::exception& error) {
            // What it has decided since the last record is dropped, and nobody has been told of it.
            say(fmt::format("not leading: {}", error.what()));
        }
        std::string from;
        wire::Batch ignored;
        for (const auto until = dataplane::Clock::now() + 2 * Scheduler::kTick;
             dataplane::Clock::now() < until && hub_.wait(stop_.fd(), Scheduler::kTick);) {
            while (hub_.receive(from, ignored)) {
            }
        }
    }
}

// Each turn takes all that has come and answers each node with one frame, so a busy host does less work for
// each band, not more.
void SchedulerNode::lead(const Journal::Term& term) {
    constexpr int kMaxBatchesPerTurn = 256;
    Scheduler scheduler(io::random_number(), term.records, policy_);
    // Deadlines outlast a scheduler, and so need the calendar, but its time must never go back.
    const auto to_calendar =
        std::chrono::system_clock::now().time_since_epoch() - dataplane::Clock::now().time_since_epoch();
    std::vector<Command> commands;
    std::string from;
    wire::Batch batch;
    Time swept{};
    Outbox outbox;
    std::vector<wire::Record> records;
    std::vector<Command> to_send;
    std::optional<JournalWriter> writer;
    if (journal_) writer.emplace(*journal_, log_);
    while (hub_.wait(stop_.fd(), commands.empty() ? Scheduler::kTick / 2 : std::chrono::milliseconds(0),
                     writer ? &writer->progress() : nullptr)) {
        const auto now =
            std::chrono::duration_cast<Time>(dataplane::Clock::now().time_since_epoch() + to_calendar);
        if (writer) outbox.note_stored(writer->stored(), to_send);
        if (writer) scheduler.set_journal_trouble(writer->trouble());
        for (int taken = 0; taken < kMaxBatchesPerTurn && hub_.receive(from, batch); ++taken) {
            for (const wire::Message& event : batch.messages()) scheduler.step(now, from, event, commands);
        }
        scheduler.step(now, {}, {}, commands);
        outbox.post(commands, records, to_send);
        if (writer) writer->add(records);
        if (journal_ && !journal_->leads()) io::fail("its lease has run out");

        std::map<std::string, wire::Batch> replies;
        for (Command& command : to_send) *replies[command.to].add_messages() = std::move(command.message);
        to_send.clear();
        for (auto& [to, reply] : replies) {
            reply.set_epoch(term.epoch);
            if (hub_.send(to, reply)) continue;
            wire::Message news;
            news.mutable_gone()->set_node(to);
            scheduler.step(now, {}, news, commands);
        }
        if (now - swept > std::chrono::minutes(1)) swept = now, hub_.sweep();
    }
}

}  // namespace pressfeed::control
