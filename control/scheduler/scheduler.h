#pragma once
#include <deque>
#include <list>
#include <unordered_map>

#include "control/scheduler/stream.h"

namespace pressfeed::control {

/// Decides who does what, and does nothing itself: it has no socket, thread or clock, so the real loop and
/// the tests drive the same code. Its parts are in scheduler.cc (nodes and time), queue.cc (a job's life) and
/// orders.cc (operators).
class Scheduler {
public:
    /// Nodes send a heartbeat, and the caller steps the scheduler, at least this often.
    static constexpr std::chrono::milliseconds kTick{50};
    /// A job fails after this long with no producer to work for it.
    static constexpr std::chrono::seconds kPatience{15};
    /// A consumer that is silent for this long is lost, with its jobs.
    static constexpr std::chrono::seconds kConsumerPatience{5};
    static constexpr std::size_t kMaxJobs = 10'000;
    static constexpr std::size_t kFinishedJobsKept = 200;

    /// Tickets come from `seed`. `journal` is what earlier schedulers stored.
    explicit Scheduler(std::uint64_t seed, const std::vector<wire::Record>& journal = {});

    /// Takes a message from a node's or client's link, and appends what to send. An empty message only tells
    /// the time.
    void step(Time now, const std::string& from, const wire::Message& event, std::vector<Command>& out);

    [[nodiscard]] const Nodes& nodes() const { return nodes_; }
    [[nodiscard]] wire::Answer status() const;

private:
    struct Job {
        wire::Record record;
        std::string client;
        bool accepted = false;
        bool keeping = false;  // Its first consumer has yet to say that it has the inputs.
        std::uint64_t bytes = 0;
        std::vector<std::multiset<double>::iterator> rates;  // Of its legs, in their queues, until it ends.
        std::list<Stream> streams;                           // While it is active.
    };

    /// One consumer's jobs.
    struct Queue {
        std::deque<Job*> active;  // The one that prints, and the next, which fills its ring meanwhile.
        std::map<std::uint32_t, Job*> waiting;  // By number.
        std::multiset<double> rates;
        bool inherited = false;  // From the journal, so some that wait here may have started.
        Time attended{};         // When it was last known to have a consumer.
    };

    // scheduler.cc
    void keep_time(Time now);
    void tick(Time passed);
    void register_node(const std::string& address, const wire::Register& facts);
    void hear(Node& node, const wire::Message& event);
    void reconnect(Node& node);
    void bury(const wire::Gone& news);
    void set_silent(Node& node, bool silent);
    void forget(Node& node, bool dead);
    [[nodiscard]] bool is_idle(const Node& node);
    [[nodiscard]] Node* find_node(const std::string& address);
    [[nodiscard]] std::vector<Stream*> streams();

    // queue.cc
    void submit(const std::string& client, std::uint64_t id, const wire::Job& spec);
    [[nodiscard]] std::string refusal_for(const wire::Job& spec) const;
    Job& enlist(const wire::Record& record);
    void keep_inputs(Job& job, bool release);
    void accept(Job& job, const std::string& error);
    void store(Job& job, bool whole);
    void activate_next(const std::string& consumer);
    void activate(Job& job);
    void staff(Job& job);
    void advance(Job& job);
    [[nodiscard]] bool may_go(const Job& job) const;
    void fail(Job& job, const std::string& reason);
    void finish(Job& job, wire::Finished result);
    void deactivate(Job& job);
    void tell_client(const Job& job);

    // orders.cc
    void obey(const std::string& client, std::uint64_t id, const wire::Order& order);
    std::string hold(Job& job, bool held);
    std::string reprint(const Job& job, const std::string& client, std::uint64_t id, std::uint32_t from_page);
    void describe(const std::string& client, std::uint64_t id, const wire::Describe& request);

    Desk desk_;
    Time last_tick_{};
    std::int64_t ticks_ = 0;
    Nodes nodes_;
    std::set<std::string> buried_;
    std::map<std::string, Queue> queues_;
    std::unordered_map<std::uint64_t, Job> jobs_;
    std::map<std::uint32_t, Job*> numbered_;
    std::set<std::uint64_t> active_;
    std::deque<std::uint64_t> finished_;
    std::uint32_t last_number_ = 0;
    bool capacity_changed_ = false;
};

}  // namespace pressfeed::control
