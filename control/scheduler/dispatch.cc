// Which waiting job each consumer gets next. The policy chooses; this describes the cluster to it.
#include <algorithm>

#include "control/protocol/job.h"
#include "control/scheduler/placement.h"
#include "control/scheduler/scheduler.h"

namespace pressfeed::control {
namespace {

constexpr std::size_t kActiveJobs = 2;  // On one consumer.
// The next job is chosen this long before a consumer is free: late, so that an urgent one can still get
// ahead.
constexpr double kLeadSeconds = 10;
// Of those with no deadline and no priority, the policy sees only the oldest.
constexpr std::size_t kPlainJobsShown = 8;

constexpr int kUnusable = 3;

bool is_plain(const wire::Job& job) { return job.deadline_seconds() == 0 && job.priority() == 0; }

}  // namespace

void Scheduler::file(Job& job) {
    const wire::Job& spec = job.record.job();
    for (const Job::Filing& filing : std::exchange(job.filings, {})) {
        Queue& queue = *filing.queue;
        if (queue.waiting.erase(job.record.number()) > 0) queue.special -= is_plain(spec) ? 0 : 1;
        if (queue.waiting.empty()) queue.longest_preparation = 0;
        std::erase(queue.chosen, &job);
        std::erase(queue.active, &job);
        queue.rates.erase(filing.rate);
        queue.loads.erase(filing.load);
    }
    if (job.record.state() == wire::Record::FINISHED) return;
    const auto add = [&](const std::string& consumer, double rate) {
        Queue& queue = queues_[consumer];
        queue.consumer = consumer;
        queue.waiting[job.record.number()] = &job;
        queue.special += is_plain(spec) ? 0 : 1;
        queue.attended = std::max(queue.attended, desk_.now);
        if (job.chosen) queue.chosen.push_back(&job);
        // A paced document may have to be spooled before it starts.
        if (rate > 0 && !spec.setups().empty())
            queue.longest_preparation =
                std::max(queue.longest_preparation, forecaster_.model.work_of(job.profile.features).total());
        job.filings.push_back(
            {&queue, queue.rates.insert(rate), queue.loads.insert(rate * job.record.cost())});
    };
    for (const auto& [consumer, rate] : rates_of(spec, job.chosen)) add(consumer, rate);
}

void Scheduler::activate_next(const std::string& consumer) {
    Queue& queue = queues_[consumer];
    while (activate_chosen(queue) || choose_for(queue)) {
    }
}

bool Scheduler::activate_chosen(Queue& queue) {
    if (queue.chosen.empty()) return false;
    Job& job = *queue.chosen.front();
    const auto ready = [&](const Job::Filing& filing) {
        return answers(filing.queue->consumer) && filing.queue->active.size() < kActiveJobs &&
               filing.queue->chosen.front() == &job;
    };
    if (job.keeping || !std::ranges::all_of(job.filings, ready)) return false;
    for (const Job::Filing& filing : job.filings) {
        filing.queue->chosen.pop_front();
        filing.queue->waiting.erase(job.record.number());
        filing.queue->special -= is_plain(job.record.job()) ? 0 : 1;
        filing.queue->active.push_back(&job);
    }
    activate(job);
    return true;
}

bool Scheduler::answers(const std::string& consumer) const {
    const auto node = nodes_.find(consumer);
    return node != nodes_.end() && node->second.facts.consumer() && !node->second.silent &&
           !node->second.facts.leaving();
}

double Scheduler::seconds_on(const Job& job, const Job::Filing& filing) const {
    const auto node = nodes_.find(filing.queue->consumer);
    if (node == nodes_.end()) return HUGE_VAL;
    const double rate = job.record.job().legs_size() > 1 ? job.record.job().rate() : *filing.rate;
    return rate > 0 ? job.profile.bytes / rate : forecaster_.seconds_for(job.profile, node->second);
}

double Scheduler::seconds_left(const Job& job) const {
    double left = job.streams.empty() ? seconds_on(job, job.filings.front()) : 0;
    for (const Stream& stream : job.streams) {
        const double share = 1 - stream.share_done();
        left = std::max(left, share * seconds_on(job, job.filings[stream.id - job.record.id()]));
        // A driver, a disk or other jobs may hold it back.
        if (stream.spec.rate() == 0 && stream.outcome.running_seconds() > 1 && share < 1)
            left = std::max(left, stream.outcome.running_seconds() * share / (1 - share));
    }
    return left;
}

Unit Scheduler::unit_of(const Queue& queue) const {
    double left = 0;
    for (const std::deque<Job*>* jobs : {&queue.active, &queue.chosen}) {
        for (const Job* job : *jobs) left += seconds_left(*job);
    }
    const bool has_slot = desk_.now >= queue.trouble.second && answers(queue.consumer) &&
                          queue.chosen.empty() && queue.active.size() < kActiveJobs;
    return {seconds_of(desk_.clock) + left, has_slot && left <= kLeadSeconds + queue.longest_preparation,
            queue.given};
}

const Stream* Scheduler::first_stream(const Queue& queue) {
    if (queue.active.empty()) return nullptr;
    const std::list<Stream>& streams = queue.active.front()->streams;
    const auto found =
        std::ranges::find(streams, queue.consumer, [](const Stream& stream) { return stream.consumer.name; });
    return found == streams.end() ? nullptr : &*found;
}

bool Scheduler::may_be_chosen(const Job& job) const {
    const wire::Job& spec = job.record.job();
    const auto unclaimed = [&](const Job::Filing& filing) {
        return answers(filing.queue->consumer) && filing.queue->chosen.empty() &&
               desk_.now >= filing.queue->trouble.second;
    };
    const auto is_covered = [&](const Job::Filing& filing) {
        const Queue& queue = *filing.queue;
        return answers(queue.consumer) && has_room(nodes_.at(queue.consumer), *filing.rate, job.record.cost(),
                                                   nodes_, first_stream(queue));
    };
    if (job.lacks_capacity && !(spec.pool().empty() ? std::ranges::all_of(job.filings, is_covered)
                                                    : std::ranges::any_of(job.filings, is_covered)))
        return false;
    return job.accepted && !job.keeping && !job.chosen && !job.record.held() &&
           answers(spec.legs(0).consumer()) &&
           (spec.legs_size() == 1 || std::ranges::all_of(job.filings, unclaimed));
}

/// The queues that pools link with this one, and the jobs in them that could go now.
Scheduler::Floor Scheduler::floor_around(Queue& own) const {
    Floor floor{{&own}, {}};
    for (std::size_t next = 0; next < floor.queues.size(); ++next) {
        const Queue& queue = *floor.queues[next];
        std::size_t plain = 0;
        std::size_t special = 0;
        for (const auto& [number, job] : queue.waiting) {
            if (plain >= kPlainJobsShown && special == queue.special) break;
            const bool is_special = !is_plain(job->record.job());
            special += is_special ? 1 : 0;
            if ((!is_special && plain >= kPlainJobsShown) || !may_be_chosen(*job)) continue;
            plain += is_special ? 0 : 1;
            floor.jobs.push_back(job);
            for (const Job::Filing& filing : job->filings) {
                if (!job->record.job().pool().empty() && std::ranges::count(floor.queues, filing.queue) == 0)
                    floor.queues.push_back(filing.queue);
            }
        }
    }
    std::ranges::sort(floor.jobs);
    floor.jobs.erase(std::unique(floor.jobs.begin(), floor.jobs.end()), floor.jobs.end());
    return floor;
}

/// A pool's job goes to a member with none, if there is one. At the worst, the one that has its inputs takes
/// or fails it.
int Scheduler::drawback_of(const Job& job, const Queue& queue) const {
    const wire::Job& spec = job.record.job();
    if (spec.pool().empty()) return 0;
    const bool keeps = queue.consumer == spec.legs(0).consumer();
    if (!answers(queue.consumer)) return kUnusable;
    const Node& node = nodes_.at(queue.consumer);
    const bool member =
        spec.pool_name().empty() ||
        std::count(node.facts.pools().begin(), node.facts.pools().end(), spec.pool_name()) > 0;
    if (!node.suits(spec) || !member || node.draining) return keeps ? 2 : kUnusable;
    const Stream* first = first_stream(queue);
    return desk_.now < queue.driverless_until || (first != nullptr && first->lacks_driver()) ? 1 : 0;
}

void Scheduler::pass_over_if_driverless(Queue& queue) {
    if (queue.active.empty() || queue.active.front()->record.job().pool().empty()) return;
    Job& job = *queue.active.front();
    Stream& stream = job.streams.front();
    if (!stream.lacks_driver() || stream.leaving || desk_.now - stream.ready_at < std::chrono::seconds(2))
        return;
    for (const wire::Member& member : job.record.job().pool()) {
        const auto other = queues_.find(member.consumer());
        if (other == queues_.end() || drawback_of(job, other->second) > 0 || !unit_of(other->second).open)
            continue;
        queue.driverless_until = desk_.now + std::chrono::seconds(30);
        return stream.withdraw();
    }
}

Task Scheduler::task_of(Job& job, const Floor& floor) const {
    const wire::Job& spec = job.record.job();
    Task task{job.record.number(), job.record.arrival(), or_endless(spec.deadline_seconds()), spec.priority(),
              std::vector(floor.queues.size(), HUGE_VAL)};
    int least = kUnusable;
    for (const Job::Filing& filing : job.filings) least = std::min(least, drawback_of(job, *filing.queue));
    for (Job::Filing& filing : job.filings) {
        const auto unit = std::ranges::find(floor.queues, filing.queue);
        if (unit == floor.queues.end() || drawback_of(job, *filing.queue) > least) continue;
        if (std::exchange(filing.survey, surveys_) != surveys_) filing.seconds = seconds_on(job, filing);
        task.seconds[unit - floor.queues.begin()] = filing.seconds;
    }
    return task;
}

bool Scheduler::choose_for(Queue& own) {
    if (own.waiting.empty() || !unit_of(own).open) return false;
    const Floor floor = floor_around(own);
    std::vector<Task> tasks;
    tasks.reserve(floor.jobs.size());
    Shop shop{seconds_of(desk_.clock), std::vector<Unit>(floor.queues.size()), {}};
    shop.queue.reserve(floor.jobs.size());
    std::ranges::transform(floor.queues, shop.units.begin(),
                           [this](const Queue* queue) { return unit_of(*queue); });
    for (Job* job : floor.jobs) shop.queue.push_back(&tasks.emplace_back(task_of(*job, floor)));
    std::ranges::sort(shop.queue, [this](const Task* a, const Task* b) { return policy_.before(*a, *b); });
    // Printers that are idle come before those that soon will be.
    const std::vector<Unit> units = shop.units;
    for (Unit& unit : shop.units) unit.open = unit.open && unit.free_at == shop.now;
    std::optional<Choice> choice =
        std::ranges::any_of(shop.units, &Unit::open) ? policy_.choose(shop) : std::nullopt;
    shop.units = units;
    if (!choice) choice = policy_.choose(shop);
    if (!choice) return false;
    Queue& queue = *floor.queues[choice->unit];
    give(*floor.jobs[choice->task - tasks.data()], queue);
    activate_chosen(queue);
    return true;
}

void Scheduler::give(Job& job, Queue& queue) {
    wire::Job& spec = *job.record.mutable_job();
    ++queue.given;
    job.chosen = true;
    job.lacks_capacity = false;
    for (const wire::Member& member : spec.pool()) {
        if (member.consumer() != queue.consumer) continue;
        spec.set_rate(member.rate());
        if (spec.legs(0).consumer() == queue.consumer) continue;
        job.lender = std::exchange(*spec.mutable_legs(0)->mutable_consumer(), queue.consumer);
        keep_inputs(job, false);
    }
    file(job);
}

void Scheduler::take_back(Job& job) {
    job.chosen = false;
    if (!job.lender.empty()) {
        job.record.mutable_job()->mutable_legs(0)->set_consumer(std::exchange(job.lender, {}));
        job.keeping = false;
        keep_inputs(job, false);
        store(job, true);
    }
    file(job);
}

void Scheduler::count_producers_wanted() {
    // Work with no deadline is to be done within this, and a refusal counts for as long.
    constexpr double kSpanSeconds = 60;
    double need = desk_.now - refused_.first < time_of(kSpanSeconds) ? refused_.second : 0;
    for (const auto& [name, queue] : queues_) need += queue.loads.empty() ? 0 : *queue.loads.rbegin();
    for (const auto& [number, job] : numbered_) {
        const wire::Job& spec = job->record.job();
        if (job->filings.empty() || job->record.held() || spec.rate() > 0) continue;
        const double time = spec.deadline_seconds() == 0
                                ? 0
                                : job->record.arrival() + spec.deadline_seconds() - seconds_of(desk_.clock);
        const double share = job->streams.empty() ? 1 : 1 - job->streams.front().share_done();
        need +=
            share * job->profile.bytes * job->record.cost() / (time > 0 ? std::max(time, 5.0) : kSpanSeconds);
    }
    std::uint32_t producers = 0;
    double capacity = 0;
    bool tuning = false;
    for (const auto& [name, node] : nodes_) {
        if (!node.available()) continue;
        ++producers;
        capacity += node.best_capacity;
        tuning |= node.facts.tuning().searching();
    }
    if (capacity > 0) usual_capacity_ = capacity / producers;
    sizer_.take(need / usual_capacity_, producers, tuning);
}

}  // namespace pressfeed::control
