#include "control/scheduler/scheduler.h"

#include <fmt/core.h>

#include <algorithm>

#include "control/protocol/job.h"

namespace pressfeed::control {
namespace {

std::string name_in(const std::string& address) { return address.substr(0, address.rfind('#')); }

}  // namespace

Scheduler::Scheduler(std::uint64_t seed, const std::vector<wire::Record>& journal, const Policy& policy)
    : policy_(policy) {
    desk_.seed = seed;
    desk_.model = &forecaster_.model;
    for (const wire::Record& record : journal) {
        if (record.has_learned()) forecaster_.model = CostModel(record.learned());
        if (!record.has_learned()) enlist(record, Profile(record.job())).accepted = true;
    }
    for (const auto& [number, job] : numbered_) {
        if (job->record.state() == wire::Record::FINISHED) finished_.push_back(job->record.id());
        if (job->record.state() == wire::Record::QUEUED && job->record.cancelled())
            to_cancel_.push_back(job->record.id());
    }
    for (auto& [name, queue] : queues_)
        std::ranges::stable_sort(queue.chosen, {}, [](const Job* job) { return job->record.turn(); });
    // Nodes need a while to find a scheduler that has just started.
    for (auto& [name, queue] : queues_) queue.attended = kPatience;
}

void Scheduler::step(Time now, const std::string& from, const wire::Message& event,
                     std::vector<Command>& out) {
    desk_.out = &out;
    for (const std::uint64_t id : std::exchange(to_cancel_, {})) fail(jobs_.at(id), "cancelled");
    keep_time(now);
    if (event.has_register_node()) register_node(from, event.register_node());
    if (event.has_gone()) return bury(event.gone());
    if (Node* node = find_node(from)) return hear(*node, event);
    if (event.has_submit()) submit(from, event.job(), event.submit().job());
    if (event.has_estimate()) estimate(from, event.job(), event.estimate().job());
    if (event.has_order()) obey(from, event.job(), event.order());
    if (event.has_describe()) describe(from, event.job(), event.describe());
    if (!event.has_watch()) return;
    const auto job = jobs_.find(event.job());
    if (job == jobs_.end())
        return desk_.send(from, event.job())
            .mutable_finished()
            ->set_error("the scheduler does not know this job");
    job->second.client = from;
    tell_client(job->second);
}

void Scheduler::keep_time(Time now) {
    // After Ctrl-Z or a paused machine, everyone was asleep: that is no evidence against a node.
    desk_.now += std::min<Time>(now - std::exchange(desk_.clock, now), 2 * kTick);
    if (desk_.now - last_tick_ >= kTick) tick(desk_.now - std::exchange(last_tick_, desk_.now));
}

void Scheduler::tick(Time passed) {
    for (auto next = nodes_.begin(); next != nodes_.end();) {
        Node& node = next++->second;
        const Time silence = desk_.now - node.heard;
        node.meter.tick(passed);
        node.recover(passed);
        if (silence >= Stream::kSilence) set_silent(node, true);
        // Sending is how a closed connection is noticed, and how a node finds the leader.
        desk_.send(node.address, 0);
        if (node.draining && is_idle(node)) desk_.send(node.address, 0).mutable_dismiss();
        if (silence >= (node.facts.consumer() ? kConsumerPatience : 2 * kPatience)) forget(node, false);
    }
    // Progress is also how producers know that a stream is still wanted.
    const bool whole_second = ++ticks_ % (std::chrono::seconds(1) / kTick) == 0;
    const bool restaff = std::exchange(capacity_changed_, false) || whole_second;
    for (Stream* stream : streams()) {
        stream->tick(passed);
        stream->short_handed |= restaff;
        for (const auto& [name, worker] : stream->crew.workers) {
            if (whole_second && !worker.node->silent)
                *desk_.send(worker.node->address, stream->id).mutable_released() = stream->progress;
        }
    }
    for (const std::uint64_t id : std::vector(active_.begin(), active_.end())) {
        if (!active_.contains(id)) continue;
        tell_client(jobs_.at(id));
        advance(jobs_.at(id));
    }
    if (restaff) survey();
    attend_queues(restaff);
    if (!whole_second) return;
    count_producers_wanted();
    if (!std::exchange(learned_, false)) return;
    wire::Record& record = *desk_.send(kJournal, 0).mutable_record();
    record.mutable_job();
    *record.mutable_learned() = forecaster_.model.learned();
}

void Scheduler::survey() {
    forecaster_.survey(nodes_);
    ++surveys_;
}

void Scheduler::attend_queues(bool changed) {
    for (auto& [name, queue] : queues_) {
        if (changed) pass_over_if_driverless(queue), activate_next(name);
        if (nodes_.contains(name)) queue.attended = std::max(queue.attended, desk_.now);
        if (nodes_.contains(name) || desk_.now - queue.attended < kConsumerPatience) continue;
        // One that never started can wait for its consumer to come back, unless someone waits for it.
        for (const auto& [number, job] : std::map(queue.waiting)) {
            const bool needs_it =
                job->record.job().pool().empty() || job->record.job().legs(0).consumer() == name;
            if (needs_it && (job->record.state() == wire::Record::STARTED || !job->accepted ||
                             !job->record.job().queued()))
                fail(*job, fmt::format("the consumer {} is gone", name));
        }
    }
}

bool Scheduler::is_idle(const Node& node) {
    if (!node.facts.consumer()) return node.crews == 0;
    const Queue& queue = queues_[node.name];
    const auto needs_it = [&](const auto& entry) {
        const wire::Job& spec = entry.second->record.job();
        return spec.pool().empty() || spec.legs(0).consumer() == node.name;
    };
    return queue.active.empty() && std::ranges::none_of(queue.waiting, needs_it) &&
           node.facts.streams().empty();
}

Node* Scheduler::find_node(const std::string& address) {
    const auto found = nodes_.find(name_in(address));
    return found != nodes_.end() && found->second.address == address ? &found->second : nullptr;
}

std::vector<Stream*> Scheduler::streams() {
    std::vector<Stream*> all;
    for (const std::uint64_t id : active_) {
        for (Stream& stream : jobs_.at(id).streams) all.push_back(&stream);
    }
    return all;
}

void Scheduler::register_node(const std::string& address, const wire::Register& facts) {
    const std::string name = name_in(address);
    if (buried_.contains(name)) return;  // Its last heartbeat may come after the news of its death.
    if (const auto known = nodes_.find(name); known != nodes_.end()) {
        Node& node = known->second;
        // A node that has restarted tries on, and is let in once its old self has fallen silent.
        if (node.address != address && !node.silent)
            return desk_.send(address, 0)
                .mutable_dismiss()
                ->set_reason(fmt::format("another node is called '{}'", name));
        if (node.address != address || node.facts.incarnation() != facts.incarnation()) forget(node, false);
    }
    const auto [entry, joined] = nodes_.try_emplace(name, Node{name, address, {}, desk_.now});
    Node& node = entry->second;
    if (joined) {
        node.best_capacity = facts.capacity();
        node.host = std::hash<std::string>()(facts.host());
        node.rack = std::hash<std::string>()(facts.rack());
    }
    capacity_changed_ |= joined || (facts.draining() && !node.draining);
    node.draining |= facts.draining();
    node.facts = facts;
    node.note_load();
    // What it holds for a job that has ended, or that no scheduler got as far as storing, is freed.
    const auto over = [this](std::uint64_t stream) {
        const auto job = jobs_.find(job_of(stream));
        return job == jobs_.end() || job->second.record.state() == wire::Record::FINISHED;
    };
    for (const std::uint64_t stream : facts.streams()) {
        const bool put_back = !over(stream) && jobs_.at(job_of(stream)).streams.empty() &&
                              jobs_.at(job_of(stream)).record.state() == wire::Record::QUEUED;
        if (over(stream) || put_back) desk_.send(address, stream).mutable_cleanup();
    }
    for (const std::uint64_t job : facts.kept()) {
        if (over(job)) desk_.send(address, job).mutable_keep()->set_release(true);
    }
    node.facts.clear_kept();
    if (!joined) return;
    facts.consumer() ? reconnect(node) : survey();
    for (const std::uint64_t id : std::vector(active_.begin(), active_.end())) {
        if (!active_.contains(id)) continue;
        for (Stream& stream : jobs_.at(id).streams)
            stream.short_handed |= stream.crew.answering() < std::max(stream.most_producers, 1U);
        advance(jobs_.at(id));
    }
}

void Scheduler::hear(Node& node, const wire::Message& event) {
    node.heard = desk_.now;
    set_silent(node, false);
    if (event.has_reconnected()) return reconnect(node);
    if (event.has_answer())
        *desk_.send(event.answer().client(), event.job()).mutable_answer() = event.answer();
    const auto found = jobs_.find(job_of(event.job()));
    if (found == jobs_.end()) return;
    Job& job = found->second;
    if (event.has_kept() && node.name == job.record.job().legs(0).consumer())
        return accept(job, event.kept().error());
    const auto stream = std::ranges::find(job.streams, event.job(), &Stream::id);
    if (stream == job.streams.end()) return;
    stream->handle(node, event);
    // A live source holds its blocks until it hears of this.
    if (event.has_released() && !job.record.job().inputs().empty() && job.record.job().inputs(0).live())
        tell_client(job);
    advance(job);
}

void Scheduler::reconnect(Node& node) {
    if (!node.facts.consumer()) {
        for (Stream* stream : streams()) stream->dismiss(node.name, false);
        return;
    }
    Queue& queue = queues_[node.name];
    for (Job* job : queue.active) {
        for (Stream& stream : job->streams) {
            if (&stream.consumer == &node && stream.stage != Stream::Stage::staffing) stream.reserve();
        }
    }
    for (const auto& [number, job] : queue.waiting) {
        if (job->record.job().legs(0).consumer() == node.name) keep_inputs(*job, false);
    }
    activate_next(node.name);
}

void Scheduler::bury(const wire::Gone& news) {
    Node* node =
        news.dead() && nodes_.contains(news.node()) ? &nodes_.at(news.node()) : find_node(news.node());
    // A consumer may be printing, and may yet connect again.
    if (node != nullptr) node->facts.consumer() ? set_silent(*node, true) : forget(*node, news.dead());
    if (news.dead()) buried_.insert(news.node());
    const std::string account =
        news.node() + " ended unexpectedly" + (news.last_words().empty() ? "" : ": " + news.last_words());
    for (const std::uint64_t id : std::vector(active_.begin(), active_.end())) {
        if (!active_.contains(id)) continue;
        for (Stream& stream : jobs_.at(id).streams) {
            if (!news.dead()) break;
            if (stream.crew.workers.empty() || stream.stage == Stream::Stage::staffing) stream.fail(account);
            if (stream.stage < Stream::Stage::ending)
                stream.outcome.add_warnings(account + "; others did its work");
        }
        advance(jobs_.at(id));
    }
}

void Scheduler::set_silent(Node& node, bool silent) {
    if (std::exchange(node.silent, silent) == silent) return;
    capacity_changed_ = true;
    for (Stream* stream : streams()) {
        if (silent) stream->doubt(node.name);
        stream->short_handed |= stream->crew.workers.contains(node.name);
    }
}

void Scheduler::forget(Node& node, bool dead) {
    const std::string name = node.name;
    node.silent = true;
    for (Stream* stream : streams()) stream->dismiss(name, dead);
    while (node.facts.consumer() && !queues_[name].active.empty()) {
        Job& job = *queues_[name].active.front();
        if (job.record.state() == wire::Record::QUEUED) {
            deactivate(job);
            continue;
        }
        wire::Finished result;
        result.set_error(fmt::format("the consumer {} was lost while the job was on it", name));
        finish(job, result);
    }
    for (Job* job : node.facts.consumer() ? queues_[name].chosen : std::deque<Job*>()) {
        if (job->record.state() == wire::Record::QUEUED) take_back(*job);
    }
    nodes_.erase(name);
    capacity_changed_ = true;
}

}  // namespace pressfeed::control
