// What the scheduler shows of itself.
#include "control/scheduler/scheduler.h"

namespace pressfeed::control {
namespace {

const char* state_of(const wire::Record& record, bool accepted, const std::list<Stream>& streams) {
    if (record.state() == wire::Record::FINISHED)
        return record.result().error().empty()          ? "done"
               : record.result().error() == "cancelled" ? "cancelled"
                                                        : "failed";
    const bool begun = !streams.empty() && streams.front().begun;
    if (record.held() && !(begun && record.job().rate() > 0)) return "held";
    if (!accepted) return "receiving";
    if (streams.empty()) return "queued";
    return begun ? "printing" : "preparing";
}

void add_stream(const Stream& stream, wire::JobStatus& shown, wire::LegStatus& leg,
                const std::map<std::string, wire::NodeStatus*>& nodes) {
    leg.set_ring_fill(stream.ledger().fill());
    leg.set_ring_depth(stream.ledger().depth());
    shown.set_bytes_done(shown.bytes_done() + stream.progress.bytes());
    shown.set_rate(shown.rate() + stream.meter.rate);
    shown.set_retried_bands(shown.retried_bands() + stream.outcome.retried_bands());
    for (const auto& [name, worker] : stream.crew.workers) {
        (worker.spare ? *leg.add_spares() : *leg.add_producers()) = name;
        wire::NodeStatus& node = *nodes.at(name);
        const double booked = worker.share * worker.cost;
        worker.loaded ? node.set_allocated(node.allocated() + booked)
                      : node.set_reserved(node.reserved() + booked);
    }
}

}  // namespace

void Scheduler::show_job(const Job& job, wire::JobStatus& shown) const {
    const wire::Record& record = job.record;
    const wire::Job& spec = record.job();
    shown.set_number(record.number());
    shown.set_name(spec.pages(0).path());
    shown.set_state(state_of(record, job.accepted, job.streams));
    shown.set_pages(spec.pages_size());
    shown.set_pages_done(job.streams.empty() ? record.pages_done() : job.streams.front().pages_done());
    shown.set_bytes(static_cast<std::uint64_t>(job.profile.bytes));
    shown.set_bytes_done(record.result().bytes());
    shown.set_asked_rate(spec.rate());
    shown.set_error(record.result().error());
    shown.set_priority(spec.priority());
    shown.set_arrival(record.arrival());
    shown.set_deadline_seconds(spec.deadline_seconds());
    shown.set_ended(record.ended());
    shown.set_work(record.result().work());
    for (const wire::Leg& leg : spec.legs()) shown.add_legs()->set_consumer(leg.consumer());
    if (job.filings.empty()) return;
    shown.set_waits_for(job.chosen && job.record.state() == wire::Record::STARTED ? "" : trouble_of(job));
    for (const Stream& stream : job.streams) {
        if (stream.lacks_driver()) shown.set_waits_for(stream.consumer.name + "'s driver");
        if (stream.crew.answering() == 0) shown.set_waits_for("a producer");
    }
    if (job.chosen) return shown.set_seconds_left(seconds_left(job));
    if (!spec.pool().empty()) shown.mutable_legs(0)->set_consumer(spec.pool_name());
    for (const Job::Filing& filing : job.filings) {
        if (spec.legs_size() == 1 || shown.seconds_on().empty())
            (*shown.mutable_seconds_on())[filing.queue->consumer] = seconds_on(job, filing);
    }
}

wire::Answer Scheduler::status() const {
    wire::Answer answer;
    answer.set_now(seconds_of(desk_.clock));
    answer.set_journal_trouble(journal_trouble_);
    answer.set_policy(policy_.name);
    answer.set_wanted_producers(sizer_.wanted());
    answer.set_learned_jobs(forecaster_.model.jobs());
    answer.mutable_feature_seconds()->Add(forecaster_.model.seconds().begin(),
                                          forecaster_.model.seconds().end());
    std::map<std::string, wire::NodeStatus*> listed;
    for (const auto& [name, node] : nodes_) {
        wire::NodeStatus& shown = *(listed[name] = answer.add_nodes());
        shown.set_name(name);
        *shown.mutable_facts() = node.facts;
        shown.set_state(node.silent ? "silent" : node.draining ? "draining" : "up");
        shown.set_capacity(node.capacity);
        shown.set_rate(node.meter.rate);
    }
    for (const auto& [number, job] : numbered_) {
        wire::JobStatus& shown = *answer.add_jobs();
        show_job(*job, shown);
        for (const Stream& stream : job->streams)
            add_stream(stream, shown, *shown.mutable_legs(static_cast<int>(stream.id - job->record.id())),
                       listed);
    }
    return answer;
}

}  // namespace pressfeed::control
