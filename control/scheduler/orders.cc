// What operators ask of the scheduler.
#include <fmt/core.h>

#include <algorithm>

#include "control/protocol/job.h"
#include "control/scheduler/scheduler.h"

namespace pressfeed::control {

void Scheduler::obey(const std::string& client, std::uint64_t id, const wire::Order& order) {
    wire::Answer answer = order.action() == wire::Order::STATUS ? status() : wire::Answer();
    Job* job = nullptr;
    if (numbered_.contains(order.number())) job = numbered_.at(order.number());
    if (order.number() == 0 && jobs_.contains(id)) job = &jobs_.at(id);
    if (order.action() == wire::Order::DRAIN) {
        const auto node = nodes_.find(order.node());
        if (node == nodes_.end()) answer.set_error(fmt::format("there is no node called '{}'", order.node()));
        if (node != nodes_.end()) capacity_changed_ = node->second.draining = true;
    } else if (order.action() == wire::Order::STATUS) {
    } else if (job == nullptr) {
        answer.set_error(fmt::format("there is no job {}", order.number()));
    } else if (order.action() == wire::Order::REPRINT) {
        answer.set_error(reprint(*job, client, id, order.from_page()));
        if (answer.error().empty()) return;  // It is answered as a submission is.
    } else if (job->record.state() == wire::Record::FINISHED) {
        answer.set_error(fmt::format("job {} has ended", job->record.number()));
    } else if (order.action() == wire::Order::CANCEL) {
        job->record.set_cancelled(true);
        store(*job, false);
        fail(*job, "cancelled");
    } else {
        answer.set_error(hold(*job, order.action() == wire::Order::HOLD));
    }
    if (order.number() != 0 || order.action() >= wire::Order::DRAIN)
        *desk_.send(client, id).mutable_answer() = std::move(answer);
}

std::string Scheduler::hold(Job& job, bool held) {
    const bool begun =
        std::ranges::any_of(job.streams, [](const Stream& stream) { return stream.begun || stream.let_go; });
    if (held && begun && job.record.job().rate() > 0)
        return "a press cannot stop in mid-run: cancel the job, and reprint it from a page";
    job.record.set_held(held);
    store(job, false);
    if (held && job.record.state() == wire::Record::QUEUED) {
        deactivate(job);
        return {};
    }
    for (Stream& stream : job.streams) stream.held = held;
    if (!job.streams.empty()) advance(job);
    for (const auto& [consumer, rate] : rates_of(job.record.job(), job.chosen)) activate_next(consumer);
    return {};
}

std::string Scheduler::reprint(const Job& job, const std::string& client, std::uint64_t id,
                               std::uint32_t from_page) {
    wire::Job spec = job.record.job();
    if (from_page < 1 || from_page > static_cast<std::uint32_t>(spec.pages_size()))
        return fmt::format("job {} has {} page(s)", job.record.number(), spec.pages_size());
    if (!spec.inputs().empty() && spec.inputs(0).live()) return "its input was a stream, which is gone";
    if (const std::string& keeper = spec.legs(0).consumer(); !answers(keeper) || nodes_.at(keeper).draining)
        return fmt::format(
            "its input is with {}, which is away or draining; send the file again, with --pages", keeper);
    spec.mutable_pages()->DeleteSubrange(0, static_cast<int>(from_page) - 1);
    if (from_page > 1) spec.set_copies(1);  // Its pages are no longer whole copies.
    spec.clear_source();
    submit(client, id, spec);
    return {};
}

void Scheduler::describe(const std::string& client, std::uint64_t id, const wire::Describe& request) {
    const auto found = nodes_.find(request.consumer());
    if (found != nodes_.end() && found->second.facts.consumer())
        return (*desk_.send(found->second.address, id).mutable_describe() = request).set_client(client);
    wire::Answer& answer = *desk_.send(client, id).mutable_answer();
    for (const auto& [name, node] : nodes_) {
        const auto& pools = node.facts.pools();
        if (!node.silent && !node.draining && std::count(pools.begin(), pools.end(), request.consumer()) > 0)
            answer.add_members(name);
    }
    if (answer.members().empty())
        answer.set_error(fmt::format("there is no consumer called '{}', nor a pool", request.consumer()));
}

}  // namespace pressfeed::control
