#pragma once
#include <deque>
#include <functional>
#include <random>

#include "control/scheduler/outbox.h"
#include "control/scheduler/scheduler.h"

namespace pressfeed::test {

/// The real scheduler and outbox among model nodes, a model journal and a model operator, on a model clock.
class ModelCluster {
public:
    struct Plan {
        unsigned seed = 1;
        int producers = 3;
        int consumers = 2;
        std::size_t jobs = 6;
        std::uint32_t bands = 12;
        bool misfortunes = true;  // Crashes, delays, partitions and orders, for its first three seconds.
        /// Is told how long each of the scheduler's steps took.
        std::function<void(const wire::Message&, std::chrono::nanoseconds)> timed;
    };

    explicit ModelCluster(Plan plan);
    /// Until every job has ended and nothing is held anywhere. Throws if a rule is broken on the way.
    void run();

private:
    struct Ring {
        std::uint64_t round = 0;
        control::BandNumber released = 0;
        std::map<control::BandNumber, control::Slot> bands;
        bool ready = false;
        bool may_start = false;
        bool begun = false;
        std::optional<wire::Finished> account;
    };

    struct Node {
        [[nodiscard]] std::string address() const;
        wire::Message& say(std::uint64_t stream);

        std::string name;
        int host = 0;
        bool consumer = false;
        int life = 0;
        control::Time cut_until{};   // What is sent either way until then is lost.
        control::Time slow_until{};  // And until then it only waits.
        bool missed = false;
        std::deque<wire::Message> in, out;
        std::map<std::uint64_t, Ring> rings;
        std::deque<std::uint64_t> turns;
        std::set<std::uint64_t> kept;
        std::map<std::uint64_t, control::Time>
            loaded;  // A producer's streams, and when each was last heard of.
        int amnesias = 0;
    };

    [[nodiscard]] bool settled() const;
    void check_outcomes() const;
    void restart_scheduler();
    void misfortune();
    void order(wire::Order::Action action, std::uint64_t job);
    void submit(std::uint64_t id);
    void step(const std::string& from, const wire::Message& event);
    void store();
    void deliver(std::vector<control::Command>& commands);
    void live(Node& node, bool beats);
    void beat(Node& node);
    void produce(Node& node, const wire::Message& command);
    void consume(Node& node, const wire::Message& command);
    void reserve(Node& node, std::uint64_t id, const wire::Reserve& order) const;
    void print(Node& node);
    static void end(Node& node, std::uint64_t id, const std::string& error, bool withdrawn = false);

    Plan plan_;
    std::minstd_rand random_;
    control::Time now_{};
    std::vector<Node> nodes_;
    std::map<std::string, Node*> named_;
    std::optional<control::Scheduler> scheduler_;
    control::Outbox outbox_;
    std::vector<wire::Record> unstored_;
    std::uint64_t stored_ = 0;
    control::Time journal_stalls_until_{};
    std::map<std::uint64_t, wire::Record> journal_;
    std::set<std::uint64_t> accepted_;  // As far as the client knows.
    std::set<std::uint64_t> excused_;   // They were cancelled, or had started when their consumer crashed.
    std::map<std::uint64_t, control::BandNumber> printed_;  // By stream.
};

}  // namespace pressfeed::test
