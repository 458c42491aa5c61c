// The real scheduler among model nodes, through seeded crashes, delays and partitions.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "control/cli/status_report.h"
#include "control/scheduler/scheduler.h"

namespace pressfeed::test {
namespace {

using namespace control;
using namespace std::chrono_literals;
using wire::Message;

constexpr std::uint32_t kBands = 12;
constexpr int kJobs = 6;
constexpr double kCapacity = 100;

struct ModelRing {
    std::uint64_t round = 0;
    BandNumber released = 0;
    std::map<BandNumber, Slot> bands;
    bool going = false;
    std::optional<Message> account;
};

struct ModelNode {
    std::string name;
    bool consumer = false;
    int life = 0;
    Time cut_until{};   // What is sent either way until then is lost.
    Time slow_until{};  // And until then it only waits.
    bool missed = false;
    std::deque<Message> in, out;
    std::map<std::uint64_t, ModelRing> streams;

    [[nodiscard]] std::string address() const { return fmt::format("{}#{}", name, life); }
    Message& say(std::uint64_t stream) { return out.emplace_back().set_job(stream), out.back(); }
};

class Simulation {
public:
    explicit Simulation(unsigned seed) : random_(seed) {
        for (const char* name : {"c1", "c2", "p1", "p2", "p3"}) nodes_.push_back({name, name[0] == 'c'});
        restart_scheduler();
    }

    void run() {
        for (int turn = 0; turn < 20'000 && !settled() && !testing::Test::HasFailure(); ++turn) {
            now_ += 10ms;
            if (turn < 300) misfortune();
            if (turn % 10 == 5) submit();
            for (ModelNode& node : nodes_) live(node, turn % 4 == 0);
            step({}, {});
            for (const auto& [name, node] : scheduler_->nodes())
                ASSERT_LE(node.booked, kCapacity + 2) << name;
        }
        ASSERT_TRUE(settled()) << status_json(scheduler_->status());
        for (const auto& [id, record] : journal_) {
            EXPECT_EQ(record.result().error(), "");
            for (int leg = 0; leg < record.job().legs_size(); ++leg) EXPECT_EQ(printed_[id + leg], kBands);
        }
    }

private:
    [[nodiscard]] bool settled() const {
        const auto all = [](const auto& items, auto test) {
            return std::all_of(items.begin(), items.end(), test);
        };
        return journal_.size() == kJobs &&
               all(journal_,
                   [](const auto& entry) { return entry.second.state() == wire::Record::FINISHED; }) &&
               all(nodes_, [](const ModelNode& node) { return node.streams.empty(); }) &&
               all(scheduler_->nodes(), [](const auto& entry) {
                   return entry.second.crews == 0 && std::abs(entry.second.booked) < 1e-6;
               });
    }

    void restart_scheduler() {
        std::vector<wire::Record> records;
        records.reserve(journal_.size());
        for (const auto& [id, record] : journal_) records.push_back(record);
        scheduler_.emplace(random_(), records);
        for (ModelNode& node : nodes_) node.out.clear();
    }

    void misfortune() {
        ModelNode& node = nodes_[random_() % nodes_.size()];
        const unsigned roll = random_() % 200;
        if (roll == 0) restart_scheduler();
        if (roll == 1 || roll == 2) node.cut_until = now_ + 10ms * (random_() % 100);
        if (roll == 3 || roll == 4) node.slow_until = now_ + 10ms * (random_() % 100);
        if ((roll == 5 || roll == 6) && !node.consumer) node = {node.name, false, node.life + 1};
    }

    void submit() {
        if (journal_.size() == kJobs) return;
        Message message;
        message.set_job(16 * (journal_.size() + 1));
        wire::Job& job = *message.mutable_submit()->mutable_job();
        job.set_queued(true);
        job.set_band_bytes(1);
        job.set_rate(static_cast<double>(random_() % 3) * 60);
        job.set_reaction_seconds(0.2);
        job.set_spares(random_() % 2);
        job.add_pages()->set_width(1);
        job.mutable_pages(0)->set_height(kBands);
        const unsigned to = random_() % 3;
        for (unsigned ink = 0; ink < 2; ++ink) {
            job.mutable_printer()->add_inks()->set_bits(8);
            if (to == ink || to == 2) job.add_legs()->set_consumer(nodes_[ink].name);
            if (to == 2) job.mutable_legs(static_cast<int>(ink))->add_inks(ink);
        }
        step("client#1", message);
    }

    void step(const std::string& from, const Message& event) {
        std::vector<Command> commands;
        scheduler_->step(now_, from, event, commands);
        for (const Command& command : commands) {
            if (command.message.has_record()) {
                wire::Record record = command.message.record();
                if (!record.has_job()) *record.mutable_job() = journal_.at(record.id()).job();
                journal_[record.id()] = record;
            }
            for (ModelNode& node : nodes_) {
                if (node.address() != command.to) continue;
                node.missed |= now_ < node.cut_until;
                if (now_ >= node.cut_until && command.message.job() != 0) node.in.push_back(command.message);
            }
        }
    }

    void live(ModelNode& node, bool beats) {
        if (now_ < node.slow_until) return;
        for (; !node.in.empty() && random_() % 8 != 0; node.in.pop_front())
            node.consumer ? consume(node, node.in.front()) : produce(node, node.in.front());
        for (auto& [id, ring] : node.streams) {
            if (!ring.going || ring.account || ring.bands.erase(ring.released) == 0) continue;
            ASSERT_EQ(printed_[id]++, ring.released) << "a band was printed twice";
            wire::Released& news = *node.say(id).mutable_released();
            news.set_bands(++ring.released);
            news.set_bytes(2 * ring.released);
            if (ring.released == kBands) node.say(id).mutable_finished(), ring.account = node.out.back();
        }
        if (beats) beat(node);
        if (now_ < node.cut_until) node.missed |= !std::exchange(node.out, {}).empty();
        if (now_ >= node.cut_until && std::exchange(node.missed, false))
            node.out.emplace_front().mutable_reconnected();
        for (; !node.out.empty() && random_() % 8 != 0; node.out.pop_front())
            step(node.address(), node.out.front());
    }

    void beat(ModelNode& node) {
        wire::Register& facts = *node.say(0).mutable_register_node();
        facts.set_consumer(node.consumer);
        facts.set_threads(1);
        facts.set_protocol("tcp");
        facts.set_host(node.name.substr(1));
        facts.set_capacity(node.consumer ? 0 : kCapacity);
        facts.set_capacity_is_given(true);
        for (const auto& [id, ring] : node.streams) facts.add_streams(id);
    }

    static void produce(ModelNode& node, const Message& command) {
        if (command.has_preload()) node.say(command.job()).mutable_preloaded();
        if (command.has_compute())
            node.say(command.job()).mutable_computed()->set_ticket(command.compute().ticket());
    }

    void consume(ModelNode& node, const Message& command) {
        const std::uint64_t id = command.job();
        if (command.has_reserve()) return reserve(node, id, command.reserve());
        ASSERT_EQ(command.cleanup().reason(), "");
        if (command.has_cleanup()) node.streams.erase(id);
        if (!node.streams.contains(id)) return;
        ModelRing& ring = node.streams.at(id);
        ring.going |= command.has_go();
        const wire::Compute& attempt = command.expel().attempt();
        if (!command.has_expel() || attempt.round() != ring.round) return;
        for (const auto& [band, slot] : ring.bands)
            ASSERT_NE(slot, attempt.slot()) << "a slot has two owners";
        wire::Expelled& result = *node.say(id).mutable_expelled();
        result.set_ticket(attempt.ticket());
        if (attempt.band() < ring.released || !ring.bands.emplace(attempt.band(), attempt.slot()).second)
            result.set_outcome(wire::Expelled::DUPLICATE);
        if (ring.bands.contains(0)) node.say(id).mutable_primed();
    }

    static void reserve(ModelNode& node, std::uint64_t id, const wire::Reserve& order) {
        ASSERT_TRUE(node.streams.contains(id) || !order.started()) << "a job that never began was given up";
        ModelRing& ring = node.streams[id];
        if (ring.account) return node.out.push_back(*ring.account);
        wire::Reserved& reserved = *node.say(id).mutable_reserved();
        reserved.set_bands(kBands);
        reserved.set_depth(4);
        reserved.set_slots(12);
        reserved.set_round(ring.round = order.round());
        reserved.set_released(ring.released);
        reserved.set_primed(ring.released > 0 || ring.bands.contains(0));
        reserved.mutable_in_ring()->insert(ring.bands.begin(), ring.bands.end());
    }

    std::minstd_rand random_;
    Time now_{};
    std::vector<ModelNode> nodes_;
    std::optional<Scheduler> scheduler_;
    std::map<std::uint64_t, wire::Record> journal_;
    std::map<std::uint64_t, BandNumber> printed_;  // By stream.
};

TEST(Scheduler, EveryJobPrintsOnceThroughCrashesDelaysAndPartitions) {
    for (unsigned seed = 1; seed <= 2000 && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        Simulation(seed).run();
    }
}

}  // namespace
}  // namespace pressfeed::test
