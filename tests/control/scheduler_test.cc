#include "control/scheduler/scheduler.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "tests/support/files.h"

namespace pressfeed::test {
namespace {

using namespace control;
using namespace std::chrono_literals;
using wire::Message;

/// Speaks for the nodes, and turns the scheduler's commands into words.
class Stage {
public:
    /// Gets a job as far as its first Compute commands, which it returns.
    std::string start(const Names& producers, BandNumber bands, std::uint32_t depth) {
        for (const std::string& name : producers) beat(name);
        beat("consumer");
        EXPECT_EQ(submit(producers.size(), bands), "reserve");
        reserved(bands, depth, producers.size() + depth + depth);
        std::string said;
        for (const std::string& name : producers)
            said += tell(name, [](Message& m) { m.mutable_preloaded(); });
        return said;
    }

    std::string submit(std::uint32_t producers, BandNumber bands = 1) {
        return tell("client", [&](Message& m) {
            wire::Job& job = *m.mutable_submit()->mutable_job();
            job.add_legs()->set_consumer("consumer");
            job.set_producers(producers);
            job.set_band_bytes(1);
            job.mutable_printer()->add_inks()->set_bits(8);
            job.add_pages()->set_width(1);
            job.mutable_pages(0)->set_height(bands);
        });
    }
    std::string beat(const std::string& name, std::uint64_t incarnation = 0) {
        return tell(name, [&](Message& m) {
            m.mutable_register_node()->set_threads(1);
            m.mutable_register_node()->set_machine(1);
            m.mutable_register_node()->set_incarnation(incarnation);
            m.mutable_register_node()->set_consumer(name == "consumer");
        });
    }
    std::string reserved(BandNumber bands, std::uint32_t depth, std::uint32_t slots,
                         const std::vector<Slot>& busy = {}) {
        return tell("consumer", [&](Message& m) {
            m.mutable_reserved()->set_bands(bands);
            m.mutable_reserved()->set_depth(depth);
            m.mutable_reserved()->set_slots(slots);
            m.mutable_reserved()->set_round(round_);
            m.mutable_reserved()->mutable_busy_slots()->Add(busy.begin(), busy.end());
        });
    }
    std::string computed(const std::string& name, Ticket ticket) {
        return tell(name, [&](Message& m) { m.mutable_computed()->set_ticket(ticket); });
    }
    std::string released(BandNumber bands) {
        return tell("consumer", [&](Message& m) { m.mutable_released()->set_bands(bands); });
    }
    std::string gone(const std::string& name) {
        return tell("client", [&](Message& m) {
            m.mutable_gone()->set_node(name);
            m.mutable_gone()->set_dead(true);
        });
    }
    std::string expelled(Ticket ticket, wire::Expelled::Outcome outcome = wire::Expelled::PUBLISHED) {
        return tell("consumer", [&](Message& m) {
            m.mutable_expelled()->set_ticket(ticket);
            m.mutable_expelled()->set_outcome(outcome);
            if (outcome >= wire::Expelled::CORRUPT) m.mutable_expelled()->set_problem("noise");
        });
    }

    /// Lets time pass with heartbeats from `alive` alone.
    std::string pass(Time time, const Names& alive) {
        std::string said;
        for (const Time end = now + time; now < end;) {
            now += Scheduler::kTick;
            said += beat("consumer");
            for (const std::string& name : alive) said += beat(name);
        }
        return said;
    }

    std::string tell(const std::string& from, const std::function<void(Message&)>& write) {
        Message event;
        event.set_job(16);
        write(event);
        std::vector<Command> commands;
        scheduler_.step(now, from, event, commands);
        std::string said;
        for (const Command& command : commands) {
            if (command.message.has_released() || command.message.has_accepted() ||
                command.message.job() == 0)
                continue;
            said += (said.empty() ? "" : ", ") + words(command);
            sent.push_back(command);
        }
        return said;
    }

    Time now{};
    std::deque<Command> sent;
    std::vector<Ticket> tickets;  // In the order given.

private:
    std::string words(const Command& command) {
        const Message& m = command.message;
        if (m.has_compute()) {
            tickets.push_back(m.compute().ticket());
            return fmt::format("{} band {} slot {}", command.to, m.compute().band(), m.compute().slot());
        }
        if (m.has_expel())
            return fmt::format("expel band {} slot {}", m.expel().attempt().band(),
                               m.expel().attempt().slot());
        if (m.has_cleanup()) return fmt::format("cleanup {}({})", command.to, m.cleanup().reason());
        if (m.has_finished()) return fmt::format("finished({})", m.finished().error());
        if (m.has_go()) return "go";
        if (m.has_reserve()) round_ = m.reserve().round();
        return m.has_reserve() ? "reserve" : "preload " + command.to;
    }

    Scheduler scheduler_{7};
    std::uint64_t round_ = 0;
};

TEST(Scheduler, BandsGoOutLowestFirstAndOnlyIntoFreeSlots) {
    Stage s;
    EXPECT_EQ(s.start({"a", "b"}, 3, 2), "a band 0 slot 0, b band 1 slot 1");
    EXPECT_EQ(s.computed("b", s.tickets[1]), "expel band 1 slot 1");
    EXPECT_EQ(s.expelled(s.tickets[1]), "");  // b is idle, but the ring is full.
    EXPECT_EQ(s.computed("a", s.tickets[0]), "expel band 0 slot 0");
    EXPECT_EQ(s.expelled(s.tickets[0]), "");
    EXPECT_EQ(s.released(1), "a band 2 slot 0");
    EXPECT_EQ(s.tell("consumer", [](Message& m) { m.mutable_finished(); }),
              "cleanup a(), cleanup b(), cleanup consumer(), finished()");
}

TEST(Scheduler, ASilentProducerKeepsItsSlotAndLosesItsBand) {
    Stage s;
    s.start({"a", "b"}, 2, 2);
    s.computed("b", s.tickets[1]);
    s.expelled(s.tickets[1]);
    EXPECT_EQ(s.pass(400ms, {"b"}), "b band 0 slot 2");
    s.computed("b", s.tickets[2]);
    s.expelled(s.tickets[2]);
    EXPECT_EQ(s.computed("a", s.tickets[0]), "");  // Too late.
}

TEST(Scheduler, ABandThatIsHeldUpGoesToAnotherEvenWhileHeartbeatsCome) {
    Stage s;
    s.start({"a", "b"}, 2, 2);
    s.pass(50ms, {"a", "b"});
    s.computed("b", s.tickets[1]);
    s.expelled(s.tickets[1]);
    EXPECT_EQ(s.pass(300ms, {"a", "b"}), "");
    EXPECT_EQ(s.pass(200ms, {"a", "b"}), "b band 0 slot 2");
}

TEST(Scheduler, ALostBandDoesNotGoBackToTheProducerThatLostIt) {
    Stage s;
    s.start({"a", "b"}, 2, 2);
    s.computed("a", s.tickets[0]);
    EXPECT_EQ(s.expelled(s.tickets[0], wire::Expelled::LOST), "");
    s.computed("b", s.tickets[1]);
    EXPECT_EQ(s.expelled(s.tickets[1]), "b band 0 slot 0");
}

TEST(Scheduler, ARestartedOrNewProducerIsPreloadedAndTakesOver) {
    Stage s;
    s.start({"a"}, 2, 1);
    EXPECT_EQ(s.beat("a", 2), "reserve, go");  // Its old self may still write in slot 0.
    EXPECT_EQ(s.reserved(2, 1, 3, {0}), "preload a");
    EXPECT_EQ(s.tell("a", [](Message& m) { m.mutable_preloaded(); }), "a band 0 slot 1");
    EXPECT_EQ(s.pass(400ms, {"b"}), "preload b");
    EXPECT_EQ(s.tell("b", [](Message& m) { m.mutable_preloaded(); }), "b band 0 slot 2");
}

TEST(Scheduler, SleepingThroughTimeBlamesNobody) {
    Stage s;
    s.start({"a"}, 2, 2);
    s.now += 1h;
    EXPECT_EQ(s.pass(100ms, {"a"}), "");
}

TEST(Scheduler, AJobFailsWhenItsLastProducerIsDeadOrLongSilent) {
    Stage s;
    s.start({"a", "b"}, 4, 2);
    EXPECT_EQ(s.gone("a"), "");
    EXPECT_EQ(s.gone("b"), "cleanup consumer(b ended unexpectedly)");
    Stage frozen;
    frozen.start({"a"}, 4, 2);
    EXPECT_CONTAINS(frozen.pass(16s, {}), "no producer answered");
    Stage empty;
    empty.beat("consumer");
    empty.submit(1);
    EXPECT_CONTAINS(empty.pass(16s, {}), "finished(0 of 1 producers joined");
}

TEST(Scheduler, ACorruptBandIsMadeAgainButNotForEver) {
    Stage s;
    s.start({"a"}, 1, 1);
    for (std::uint32_t round = 1; round <= Stream::kMaxBadRounds; ++round) {
        s.computed("a", s.tickets.back());
        EXPECT_CONTAINS(s.expelled(s.tickets.back(), wire::Expelled::CORRUPT),
                        round < Stream::kMaxBadRounds ? "a band 0 slot 0" : "keep failing to arrive: noise");
    }
}

TEST(Scheduler, ACancelThatComesAfterTheCommitDoesNotFailTheJob) {
    Stage s;
    s.start({"a"}, 1, 1);
    EXPECT_EQ(s.tell("client", [](Message& m) { m.mutable_order()->set_action(wire::Order::CANCEL); }),
              "cleanup consumer(cancelled)");
    EXPECT_CONTAINS(s.tell("consumer", [](Message& m) { m.mutable_finished(); }), "finished()");
}

/// Producers that stall, wake and die, and a link that damages bands, in a seeded order.
class Simulation {
public:
    static constexpr BandNumber kBands = 60;

    explicit Simulation(unsigned seed) : random_(seed) {
        stage_.start({"steady", "sleepy", "mortal"}, kBands, 1 + seed % 9);
    }

    BandNumber run() {
        for (int turn = 0; turn < 20'000 && released_ < kBands; ++turn) {
            collect();
            const unsigned roll = random_() % 100;
            if (roll < 2) asleep_ = !asleep_;
            if (roll == 2 && random_() % 4 == 0) kill();
            if (roll < 12)
                stage_.pass(100ms, asleep_ ? Names{"steady", "mortal"} : Names{"steady", "mortal", "sleepy"});
            if (roll >= 80 && in_ring_.contains(released_)) {
                used_slots_.erase(in_ring_[released_]);
                stage_.released(++released_);
            }
            if (roll >= 12 && roll < 80 && !work_.empty()) do_work(random_() % work_.size());
        }
        return released_;
    }

private:
    void collect() {
        for (; !stage_.sent.empty(); stage_.sent.pop_front()) {
            const Command& command = stage_.sent.front();
            const Message& m = command.message;
            EXPECT_FALSE(m.has_cleanup()) << m.cleanup().reason();
            if (m.has_compute()) {
                EXPECT_TRUE(used_slots_.insert(m.compute().slot()).second) << "two owners of one slot";
            }
            if (m.has_compute() || m.has_expel()) work_.push_back(command);
        }
    }

    void kill() {
        std::erase_if(work_, [this](const Command& command) {
            return command.to == "mortal" && used_slots_.erase(command.message.compute().slot()) == 1;
        });
        stage_.gone("mortal");
    }

    void do_work(std::ptrdiff_t index) {
        const Command command = work_[index];
        if (command.to == "sleepy" && asleep_) return;
        work_.erase(work_.begin() + index);
        if (command.message.has_compute()) {
            const wire::Compute& attempt = command.message.compute();
            if (in_ring_.contains(attempt.band())) used_slots_.erase(attempt.slot());
            stage_.computed(command.to, attempt.ticket());
            return;
        }
        const wire::Compute& attempt = command.message.expel().attempt();
        auto outcome =
            in_ring_.contains(attempt.band()) ? wire::Expelled::DUPLICATE : wire::Expelled::PUBLISHED;
        if (random_() % 10 == 0) outcome = wire::Expelled::CORRUPT;
        if (outcome == wire::Expelled::PUBLISHED) {
            in_ring_[attempt.band()] = attempt.slot();
        } else {
            used_slots_.erase(attempt.slot());
        }
        stage_.expelled(attempt.ticket(), outcome);
    }

    std::minstd_rand random_;
    Stage stage_;
    std::vector<Command> work_;
    std::set<Slot> used_slots_;
    std::map<BandNumber, Slot> in_ring_;
    BandNumber released_ = 0;
    bool asleep_ = false;
};

TEST(Scheduler, EveryBandArrivesAndNoSlotHasTwoOwnersUnderSeededFaults) {
    for (unsigned seed = 1; seed <= 150; ++seed)
        ASSERT_EQ(Simulation(seed).run(), Simulation::kBands) << "seed " << seed;
}

}  // namespace
}  // namespace pressfeed::test
