#include "control/node/scheduler_node.h"

#include "control/scheduler/scheduler.h"
#include "io/random.h"
#include "io/thread/threads.h"

namespace pressfeed::control {

SchedulerNode::SchedulerNode(const Network& network, const std::string& endpoint)
    : hub_(network, endpoint), thread_([this] { run(); }) {}

// Each turn takes all that has come and answers each node with one frame, so a busy host does less
// work for each band, not more.
void SchedulerNode::run() {
    constexpr int kMaxBatchesPerTurn = 256;
    io::name_thread("scheduler");
    Scheduler scheduler(io::random_number());
    std::vector<Command> commands;
    std::map<std::string, wire::Batch> replies;
    std::string from;
    wire::Batch batch;
    while (hub_.wait(stop_.fd(), Scheduler::kTick)) {
        const auto now =
            std::chrono::duration_cast<Scheduler::Time>(dataplane::Clock::now().time_since_epoch());
        for (int taken = 0; taken < kMaxBatchesPerTurn && hub_.receive(from, batch); ++taken) {
            for (const wire::Message& event : batch.messages()) scheduler.step(now, from, event, commands);
        }
        scheduler.step(now, {}, {}, commands);

        for (Command& command : commands) *replies[command.to].add_messages() = std::move(command.message);
        for (const auto& [to, reply] : replies) hub_.send(to, reply);
        commands.clear();
        replies.clear();
    }
}

}  // namespace pressfeed::control
