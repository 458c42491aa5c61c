#include "tests/support/model_cluster.h"

#include <algorithm>

#include "control/cli/status_report.h"
#include "control/protocol/job.h"
#include "io/error.h"

namespace pressfeed::test {
namespace {

using namespace control;
using namespace std::chrono_literals;
using wire::Message;

constexpr double kCapacity = 100;
constexpr int kUnluckyTurns = 300;
const std::string kClient = "client#1";

void require(bool rule, const char* otherwise) {
    if (!rule) throw std::runtime_error(otherwise);
}

}  // namespace

std::string ModelCluster::Node::address() const { return fmt::format("{}#{}", name, life); }
Message& ModelCluster::Node::say(std::uint64_t stream) {
    return out.emplace_back().set_job(stream), out.back();
}

ModelCluster::ModelCluster(Plan plan) : plan_(std::move(plan)), random_(plan_.seed) {
    nodes_.reserve(plan_.consumers + plan_.producers);
    for (int n = 0; n < plan_.consumers; ++n) nodes_.push_back({fmt::format("c{}", n), n, true});
    for (int n = 0; n < plan_.producers; ++n) nodes_.push_back({fmt::format("p{}", n), n + 1, false});
    for (Node& node : nodes_) named_[node.name] = &node;
    restart_scheduler();
}

void ModelCluster::run() {
    for (int turn = 0; turn <= kUnluckyTurns || !settled(); ++turn) {
        if (turn == 20'000) io::fail("it never settles: {}", status_json(scheduler_->status()));
        now_ += 10ms;
        step({}, {});
        if (plan_.misfortunes && turn < kUnluckyTurns) misfortune();
        for (std::uint64_t id = 16; turn % 10 == 5 && id <= 16 * plan_.jobs; id += 16) {
            if (!accepted_.contains(id) && (!plan_.misfortunes || id <= 16U * turn / 20)) submit(id);
            if (turn > kUnluckyTurns && journal_.contains(id) && journal_.at(id).held())
                order(wire::Order::RESUME, id);
        }
        for (Node& node : nodes_) live(node, turn % 5 == 0);
        store();
        for (const auto& [name, node] : scheduler_->nodes())
            require(node.booked <= kCapacity + 2, "a producer's capacity is booked twice");
    }
    check_outcomes();
}

bool ModelCluster::settled() const {
    const auto ended = [](const auto& entry) { return entry.second.state() >= wire::Record::FINISHED; };
    const auto empty = [](const Node& node) {
        return node.rings.empty() && node.kept.empty() && node.loaded.empty();
    };
    const auto unbooked = [](const auto& entry) {
        return entry.second.crews == 0 && std::abs(entry.second.booked) < 1e-6;
    };
    return accepted_.size() == plan_.jobs && std::ranges::all_of(journal_, ended) &&
           std::ranges::all_of(nodes_, empty) && std::ranges::all_of(scheduler_->nodes(), unbooked);
}

void ModelCluster::check_outcomes() const {
    for (const std::uint64_t id : accepted_) {
        const wire::Record& record = journal_.at(id);
        if (!record.result().error().empty() && excused_.contains(id)) continue;
        if (!record.result().error().empty())
            io::fail("job {}: {}", record.number(), record.result().error());
        for (int leg = 0; leg < record.job().legs_size(); ++leg)
            require(printed_.contains(id + leg) && printed_.at(id + leg) == plan_.bands,
                    "a job that is done lacks bands");
    }
}

void ModelCluster::restart_scheduler() {
    // The store that was under way may have got through.
    if (random_() % 2 == 0) unstored_.clear();
    outbox_ = {};
    journal_stalls_until_ = {};
    while (!unstored_.empty()) store();
    stored_ = 0;
    std::vector<wire::Record> records;
    records.reserve(journal_.size());
    for (const auto& [id, record] : journal_) records.push_back(record);
    scheduler_.emplace(random_(), records,
                       policies()[plan_.misfortunes ? plan_.seed % policies().size() : 0]);
    for (Node& node : nodes_) node.out.clear();
}

void ModelCluster::misfortune() {
    Node& node = nodes_[random_() % nodes_.size()];
    const std::uint64_t job = 16 * (1 + random_() % plan_.jobs);
    const Time until = now_ + 10ms * (random_() % 100);
    const unsigned roll = random_() % 400;
    if (roll < 2) return restart_scheduler();
    if (roll < 6) return static_cast<void>(node.cut_until = until);
    if (roll < 10) return static_cast<void>(node.slow_until = until);
    if (roll < 12) return static_cast<void>(journal_stalls_until_ = until);
    if (roll < 20) return order(roll < 16 ? wire::Order::HOLD : wire::Order::RESUME, job);
    if (roll < 21) return excused_.insert(job), order(wire::Order::CANCEL, job);
    if (roll < 22 && !node.consumer) {
        Message drain;
        drain.mutable_order()->set_action(wire::Order::DRAIN);
        drain.mutable_order()->set_node(node.name);
        return step(kClient, drain);
    }
    if (roll >= (node.consumer ? 23 : 26)) return;
    for (const auto& [id, ring] : node.rings) excused_.insert(job_of(id));
    node = {node.name, node.host, node.consumer, node.life + 1};
}

void ModelCluster::order(wire::Order::Action action, std::uint64_t job) {
    if (!accepted_.contains(job)) return;
    Message message;
    message.set_job(job);
    message.mutable_order()->set_action(action);
    step(kClient, message);
}

// A client repeats the same submission, so all of it follows from its id.
void ModelCluster::submit(std::uint64_t id) {
    std::mt19937 choose(id * 7919 + plan_.seed);
    Message message;
    message.set_job(id);
    wire::Job& job = *message.mutable_submit()->mutable_job();
    job.set_queued(true);
    job.set_copies(1);
    job.add_inputs();
    job.set_band_bytes(1);
    job.set_rate(static_cast<double>(choose() % 3) * 0.4 * kCapacity * plan_.producers / plan_.consumers);
    job.set_reaction_seconds(0.2);
    job.set_spares(choose() % 2);
    job.add_pages()->set_width(1);
    job.mutable_pages(0)->set_height(plan_.bands);
    const bool parted = choose() % 3 == 0;
    const std::size_t first = choose();
    for (unsigned ink = 0; ink < 2; ++ink) {
        job.mutable_printer()->add_inks()->set_bits(8);
        if (ink == 0 || parted) job.add_legs()->set_consumer(nodes_[(first + ink) % plan_.consumers].name);
        if (parted) job.mutable_legs(static_cast<int>(ink))->add_inks(ink);
    }
    if (choose() % 4 == 0) job.set_deadline_seconds(1 + static_cast<double>(choose() % 50) / 10);
    if (choose() % 8 == 0) job.set_priority(1);
    for (std::size_t member = 0; member < 2 && !parted && first % 3 == 0; ++member) {
        job.add_pool()->set_consumer(nodes_[(first + member) % plan_.consumers].name);
        job.mutable_pool(static_cast<int>(member))->set_rate(job.rate());
    }
    step(kClient, message);
}

void ModelCluster::step(const std::string& from, const Message& event) {
    std::vector<Command> commands;
    std::vector<Command> to_send;
    const auto start = std::chrono::steady_clock::now();
    scheduler_->step(now_, from, event, commands);
    outbox_.post(commands, unstored_, to_send);
    if (plan_.timed) plan_.timed(event, std::chrono::steady_clock::now() - start);
    deliver(to_send);
}

void ModelCluster::store() {
    if (now_ < journal_stalls_until_ || random_() % 3 == 0) return;
    for (wire::Record& record : std::exchange(unstored_, {})) {
        ++stored_;
        if (record.has_learned()) continue;
        if (!record.has_job()) *record.mutable_job() = journal_.at(record.id()).job();
        journal_[record.id()] = record;
    }
    std::vector<Command> to_send;
    outbox_.note_stored(stored_, to_send);
    deliver(to_send);
}

void ModelCluster::deliver(std::vector<Command>& commands) {
    for (Command& command : commands) {
        const Message& message = command.message;
        if (message.accepted().number() != 0 || message.finished().number() != 0) {
            require(journal_.contains(message.job()), "a job was accepted that the journal lacks");
            accepted_.insert(message.job());
        }
        if (command.to == kClient) continue;
        Node& node = *named_.at(command.to.substr(0, command.to.find('#')));
        if (node.address() != command.to) continue;
        node.missed |= now_ < node.cut_until;
        if (now_ >= node.cut_until && (message.job() != 0 || message.has_dismiss()))
            node.in.push_back(std::move(command.message));
    }
}

void ModelCluster::live(Node& node, bool beats) {
    if (now_ < node.slow_until) return;
    while (!node.in.empty() && random_() % 8 != 0) {
        const Message command = std::move(node.in.front());
        node.in.pop_front();
        node.consumer ? consume(node, command) : produce(node, command);
    }
    print(node);
    if (beats) beat(node);
    if (now_ < node.cut_until) node.missed |= !std::exchange(node.out, {}).empty();
    if (now_ >= node.cut_until && std::exchange(node.missed, false))
        node.out.emplace_front().mutable_reconnected();
    for (; !node.out.empty() && (!plan_.misfortunes || random_() % 8 != 0); node.out.pop_front())
        step(node.address(), node.out.front());
}

void ModelCluster::beat(Node& node) {
    const auto orphaned = [&](const auto& entry) { return now_ - entry.second > Scheduler::kPatience; };
    node.amnesias += static_cast<int>(std::erase_if(node.loaded, orphaned));
    require(plan_.misfortunes || node.amnesias == 0, "a producer was not told that a stream had ended");
    wire::Register& facts = *node.say(0).mutable_register_node();
    facts.set_consumer(node.consumer);
    facts.set_incarnation(node.amnesias);
    facts.set_threads(1);
    facts.set_protocol("tcp");
    facts.set_host(std::to_string(node.host));
    facts.set_rack(std::to_string(node.host / 10));
    facts.set_capacity(node.consumer ? 0 : kCapacity);
    facts.set_capacity_is_given(true);
    for (const auto& [id, ring] : node.rings) facts.add_streams(id);
    if (random_() % 100 == 0) facts.mutable_kept()->Add(node.kept.begin(), node.kept.end());
}

void ModelCluster::produce(Node& node, const Message& command) {
    const std::uint64_t id = command.job();
    if (command.has_dismiss() && command.dismiss().reason().empty())
        node = {node.name, node.host, false, node.life + 1};
    if (command.has_preload()) node.say(id).mutable_preloaded();
    if (!command.has_preload() && !node.loaded.contains(id)) return;
    node.loaded[id] = now_;
    if (command.has_compute()) node.say(id).mutable_computed()->set_ticket(command.compute().ticket());
    if (command.has_cleanup() && command.cleanup().ticket() == 0) node.loaded.erase(id);
}

void ModelCluster::consume(Node& node, const Message& command) {
    const std::uint64_t id = command.job();
    if (command.keep().release()) return static_cast<void>(node.kept.erase(id));
    if (command.has_keep()) return node.kept.insert(id), static_cast<void>(node.say(id).mutable_kept());
    if (command.has_reserve()) return reserve(node, id, command.reserve());
    if (!command.cleanup().reason().empty()) return end(node, id, command.cleanup().reason());
    if (command.has_cleanup()) node.rings.erase(id), std::erase(node.turns, id);
    if (!node.rings.contains(id) || node.rings.at(id).account) return;
    Ring& ring = node.rings.at(id);
    if (command.has_go() && std::ranges::count(node.turns, id) == 0) node.turns.push_back(id);
    ring.may_start |= command.has_start();
    if (command.has_withdraw() && !ring.begun) end(node, id, "it was held", true);
    const wire::Compute& attempt = command.expel().attempt();
    if (!command.has_expel() || attempt.round() != ring.round) return;
    for (const auto& [band, slot] : ring.bands) require(slot != attempt.slot(), "a slot has two owners");
    wire::Expelled& result = *node.say(id).mutable_expelled();
    result.set_ticket(attempt.ticket());
    if (attempt.band() < ring.released || !ring.bands.emplace(attempt.band(), attempt.slot()).second)
        result.set_outcome(wire::Expelled::DUPLICATE);
}

void ModelCluster::reserve(Node& node, std::uint64_t id, const wire::Reserve& order) const {
    if (order.started() && !node.rings.contains(id))
        return end(node, id, "the consumer no longer has the job");
    Ring& ring = node.rings[id];
    ring.round = order.round();
    ring.may_start |= order.job().legs_size() == 1;
    if (ring.account) return end(node, id, {});
    wire::Reserved& reserved = *node.say(id).mutable_reserved();
    reserved.set_bands(plan_.bands);
    reserved.set_depth(4);
    reserved.set_slots(12);
    reserved.set_round(ring.round);
    reserved.set_released(ring.released);
    if (ring.ready) reserved.mutable_ready();
    reserved.set_begun(ring.begun);
    reserved.mutable_in_ring()->insert(ring.bands.begin(), ring.bands.end());
}

void ModelCluster::print(Node& node) {
    if (node.turns.empty()) return;
    const std::uint64_t id = node.turns.front();
    Ring& ring = node.rings.at(id);
    if (!ring.bands.contains(ring.released)) return;
    if (!ring.may_start && !std::exchange(ring.ready, true)) node.say(id).mutable_ready();
    if (!ring.may_start) return;
    ring.bands.erase(ring.released);
    if (!std::exchange(ring.begun, true)) node.say(id).mutable_begun();
    require(printed_[id]++ == ring.released, "a band was printed twice");
    wire::Released& news = *node.say(id).mutable_released();
    news.set_bands(++ring.released);
    news.set_bytes(ring.released);
    if (ring.released == plan_.bands) end(node, id, {});
}

void ModelCluster::end(Node& node, std::uint64_t id, const std::string& error, bool withdrawn) {
    wire::Finished& account = *node.say(id).mutable_finished();
    account.set_error(error);
    account.set_withdrawn(withdrawn);
    std::erase(node.turns, id);
    if (!node.rings.contains(id)) return;
    Ring& ring = node.rings.at(id);
    ring.account = account = ring.account.value_or(account);
    account.set_round(ring.round);
}

}  // namespace pressfeed::test
