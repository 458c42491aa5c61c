#pragma once
#include <deque>
#include <list>
#include <unordered_map>

#include "control/policy/policy.h"
#include "control/scheduler/forecaster.h"
#include "control/scheduler/sizer.h"
#include "control/scheduler/stream.h"

namespace pressfeed::control {

/// Decides who does what, and does nothing itself: it has no socket, thread or clock, so the real loop and
/// the tests drive the same code. Its parts are in the files that are named below.
class Scheduler {
public:
    /// Nodes send a heartbeat, and the caller steps the scheduler, at least this often.
    static constexpr std::chrono::milliseconds kTick{50};
    /// A command's own job fails after this long with no producer to work for it.
    static constexpr std::chrono::seconds kPatience{15};
    /// A consumer that is silent for this long is lost, with its jobs.
    static constexpr std::chrono::seconds kConsumerPatience{5};
    static constexpr std::size_t kMaxJobs = 10'000;
    static constexpr std::size_t kFinishedJobsKept = 200;

    /// Tickets come from `seed`. `journal` is what earlier schedulers stored.
    explicit Scheduler(std::uint64_t seed, const std::vector<wire::Record>& journal = {},
                       const Policy& policy = policies().front());

    /// Takes a message from a node's or client's link, and appends what to send. An empty message only tells
    /// the time, which for deadlines' sake counts from the Unix epoch.
    void step(Time now, const std::string& from, const wire::Message& event, std::vector<Command>& out);

    /// Why records cannot be stored, or nothing once they can.
    void set_journal_trouble(std::string trouble) { journal_trouble_ = std::move(trouble); }

    [[nodiscard]] const Nodes& nodes() const { return nodes_; }
    [[nodiscard]] wire::Answer status() const;

private:
    struct Queue;

    struct Job {
        /// Its entry with a consumer that it may go to, or has gone to.
        struct Filing {
            Queue* queue;
            std::multiset<double>::iterator rate;
            std::multiset<double>::iterator load;
            double seconds = 0;  // The forecast there, as of this survey.
            std::uint64_t survey = 0;
        };

        wire::Record record;
        Profile profile;
        std::string client;
        bool accepted = false;
        bool keeping = false;  // Its first consumer has yet to say that it has the inputs.
        bool chosen = false;   // It has been given to its consumers.
        bool lacks_capacity = false;
        std::string lender;  // The member of its pool that had its inputs before that.
        std::vector<Filing> filings;
        std::list<Stream> streams;  // While it is active.
    };

    /// One consumer's jobs.
    struct Queue {
        std::string consumer;
        std::deque<Job*> active;  // The one that prints, and the next, which fills its ring meanwhile.
        std::map<std::uint32_t, Job*> waiting;  // The rest, by number.
        std::deque<Job*> chosen;                // Those of them that come next.
        std::size_t special = 0;                // How many of them have a deadline or a priority.
        double longest_preparation = 0;
        std::multiset<double> rates;
        std::multiset<double> loads;  // Rates times costs.
        std::uint64_t given = 0;
        Time driverless_until{};               // Pools pass it over.
        std::pair<std::string, Time> trouble;  // Why it could not store a job, and when to try again.
        Time attended{};                       // When it was last known to have a consumer.
    };

    struct Admission {
        double cost = 1;
        std::string refusal;
        bool spooled = false;
    };

    struct Floor {
        std::vector<Queue*> queues;
        std::vector<Job*> jobs;
    };

    // scheduler.cc
    void keep_time(Time now);
    void tick(Time passed);
    void attend_queues(bool changed);
    void survey();
    void register_node(const std::string& address, const wire::Register& facts);
    void hear(Node& node, const wire::Message& event);
    void reconnect(Node& node);
    void bury(const wire::Gone& news);
    void set_silent(Node& node, bool silent);
    void forget(Node& node, bool dead);
    [[nodiscard]] bool is_idle(const Node& node);
    [[nodiscard]] Node* find_node(const std::string& address);
    [[nodiscard]] std::vector<Stream*> streams();

    // admission.cc
    [[nodiscard]] std::string flaw_in(const wire::Job& spec) const;
    [[nodiscard]] Admission admit(const wire::Job& spec, const Profile& profile) const;
    void submit(const std::string& client, std::uint64_t id, const wire::Job& spec);
    void estimate(const std::string& client, std::uint64_t id, const wire::Job& spec);
    void learn_from(const Job& job);

    // dispatch.cc
    /// Enters it afresh where it now belongs, as waiting.
    void file(Job& job);
    void activate_next(const std::string& consumer);
    bool activate_chosen(Queue& queue);
    [[nodiscard]] bool answers(const std::string& consumer) const;
    [[nodiscard]] double seconds_on(const Job& job, const Job::Filing& filing) const;
    [[nodiscard]] double seconds_left(const Job& job) const;
    [[nodiscard]] Unit unit_of(const Queue& queue) const;
    [[nodiscard]] static const Stream* first_stream(const Queue& queue);
    [[nodiscard]] bool may_be_chosen(const Job& job) const;
    [[nodiscard]] Floor floor_around(Queue& own) const;
    [[nodiscard]] int drawback_of(const Job& job, const Queue& queue) const;
    void pass_over_if_driverless(Queue& queue);
    [[nodiscard]] Task task_of(Job& job, const Floor& floor) const;
    bool choose_for(Queue& own);
    void give(Job& job, Queue& queue);
    void take_back(Job& job);
    void count_producers_wanted();

    // status.cc
    void show_job(const Job& job, wire::JobStatus& shown) const;

    // queue.cc
    Job& enlist(wire::Record record, const Profile& profile);
    void keep_inputs(Job& job, bool release);
    void accept(Job& job, const std::string& error);
    void store(Job& job, bool whole);
    void activate(Job& job);
    void staff(Job& job);
    void start_or_withdraw(Job& job);
    void advance(Job& job);
    void put_back(Job& job);
    [[nodiscard]] std::string trouble_of(const Job& job) const;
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

    const Policy& policy_;
    Forecaster forecaster_;
    std::uint64_t surveys_ = 1;
    bool learned_ = false;  // Since that was last stored.
    Sizer sizer_;
    double usual_capacity_ = kStandardBytesPerSecond;
    std::pair<Time, double> refused_;  // The last refusal for want of capacity: when, and the job's load.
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
    std::uint64_t last_turn_ = 0;
    std::vector<std::uint64_t> to_cancel_;  // An earlier scheduler did not get as far.
    std::string journal_trouble_;
    bool capacity_changed_ = false;
};

}  // namespace pressfeed::control
