#pragma once
#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "control/messages.pb.h"
#include "control/scheduler/crew.h"

namespace pressfeed::control {

struct Command {
    std::string to;
    wire::Message message;
};

/// Decides who does what, and does nothing itself: it has no socket, thread or clock, so the real loop
/// and the tests drive the same code.
class Scheduler {
public:
    using Time = Crew::Time;

    /// Producers send a heartbeat, and the caller steps the scheduler, at least this often.
    static constexpr std::chrono::milliseconds kTick{50};
    /// A producer that is silent for this long has its bands given to others as well.
    static constexpr std::chrono::milliseconds kSilence{300};
    /// A job fails after this long with no producer to work for it.
    static constexpr std::chrono::seconds kPatience{15};
    /// A band of a PDF may take this long before others get it too, since it may wait for its whole page.
    static constexpr std::chrono::seconds kDrawingPatience{5};
    /// A producer is given up when its whole depth of bands fails to arrive this many times in a row.
    static constexpr std::uint32_t kMaxBadRounds = 8;

    /// Tickets come from `seed`.
    explicit Scheduler(std::uint64_t seed) : seed_(seed) {}

    /// Takes a message from a node or client, and appends what to send. An empty message only tells the time.
    void step(Time now, const std::string& from, const wire::Message& event, std::vector<Command>& out);

private:
    struct Producer {
        wire::Register facts;
        Time heard{};
        bool silent = false;
    };

    enum class Stage { waiting_for_nodes, reserving, preloading, running, ending, finished };

    struct Job {
        std::uint64_t id = 0;
        std::string client;
        wire::Job spec;
        Stage stage = Stage::waiting_for_nodes;
        Time started{};  // On the caller's clock.
        Time staffed{};  // When it last had a producer that answers.
        std::optional<dataplane::Layout> layout;
        std::uint64_t run_bands = 0;
        Crew crew;
        wire::Reserved ring;
        BandLedger ledger;
        wire::Released progress;
        wire::Finished outcome;  // What the scheduler adds to the consumer's account.
    };

    void keep_time(Time now);
    void register_node(const std::string& name, const wire::Register& facts);
    void bury(const wire::Gone& news);
    void forget(const std::string& producer, bool known_dead);
    void set_silent(const std::string& name, Producer& producer, bool silent);
    void handle(Job& job, const std::string& from, const wire::Message& event);
    void take_ring(Job& job, const wire::Reserved& ring);
    void recruit(Job& job);
    void preload(Job& job, const std::string& name);
    void expel(Job& job, const wire::Computed& result);
    void settle(Job& job, const wire::Expelled& result);
    void end_attempt(Job& job, const BandLedger::Attempt& attempt, bool published);
    void advance(Job& job);
    void reserve(Job& job);
    void replace_laggard(Job& job);
    void assign_bands(Job& job);
    void fail(Job& job, const std::string& reason);
    void finish(Job& job, const wire::Finished& account);
    wire::Message& command(const std::string& to, const Job& job);
    Ticket new_ticket();

    std::uint64_t seed_;
    Time last_step_{};
    Time now_{};  // Counts only time that the scheduler was awake for.
    Time last_tick_{};
    std::int64_t ticks_ = 0;
    std::map<std::string, Producer> producers_;
    std::set<std::string> buried_;
    std::map<std::string, wire::Register> consumers_;
    std::map<std::uint64_t, Job> jobs_;
    std::vector<Command>* out_ = nullptr;  // During a step.
};

}  // namespace pressfeed::control
