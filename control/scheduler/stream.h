#pragma once
#include <set>

#include "control/forecast/model.h"
#include "control/scheduler/crew.h"
#include "dataplane/band/layout.h"

namespace pressfeed::control {

struct Command {
    std::string to;  // A link, or kJournal.
    wire::Message message;
};
/// See Outbox for what must wait for a record.
constexpr const char* kJournal = "";

/// What the scheduler lends its parts during a step.
struct Desk {
    wire::Message& send(const std::string& to, std::uint64_t job);
    /// Never the same twice, and never 0.
    std::uint64_t random();

    Time now{};    // Counts only time that the scheduler was awake for.
    Time clock{};  // The caller's.
    std::uint64_t seed = 0;
    std::vector<Command>* out = nullptr;
    const CostModel* model = nullptr;
};

/// The bands of one leg of a job, on their way from producers into one consumer's ring.
class Stream {
public:
    /// A producer that is silent for this long has its bands given to others as well.
    static constexpr std::chrono::milliseconds kSilence{300};
    /// A band of a PDF may take this long before others get it too, since it may wait for its whole page.
    static constexpr std::chrono::seconds kDrawingPatience{5};
    /// A producer is given up when its whole depth of bands fails to arrive this many times in a row.
    static constexpr std::uint32_t kMaxBadRounds = 8;

    enum class Stage { staffing, reserving, preloading, running, ending, finished };

    Stream(Desk& desk, std::uint64_t stream_id, wire::Job leg, Node& to, double job_cost);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    /// Frees its producers.
    ~Stream();

    Crew::Worker& hire(Node& producer);
    void book(Crew::Worker& worker, double share);
    /// Nothing more will be heard of what it was doing.
    void dismiss(const std::string& producer, bool dead);
    void doubt(const std::string& producer) { ledger_.doubt(producer); }

    /// Asks for the ring, or for a new round if there is one.
    void reserve();
    void go();
    /// For one of several legs, once all are ready.
    void start();
    /// Its consumer ends it as withdrawn, unless it has begun.
    void withdraw();
    /// The consumer reports when it has ended.
    void fail(const std::string& reason);

    void handle(const Node& from, const wire::Message& event);
    /// Gives out what bands it can, up to this share of the job.
    void advance(double furthest);
    void tick(Time passed);

    [[nodiscard]] double share_done() const {
        return static_cast<double>(progress.bytes()) / static_cast<double>(total_bytes);
    }
    [[nodiscard]] bool lacks_driver() const { return !begun && ready && ready->lacks_driver(); }
    /// How much of the job its ring holds.
    [[nodiscard]] double share_in_ring() const;
    [[nodiscard]] std::uint32_t pages_done() const;
    /// Why it is ending or has ended badly, if it is.
    [[nodiscard]] const std::string& failure() const {
        return stage == Stage::finished && !outcome.withdrawn() ? outcome.error() : last_failure_;
    }
    [[nodiscard]] const BandLedger& ledger() const { return ledger_; }

    const std::uint64_t id;
    wire::Job spec;
    Node& consumer;
    const std::uint64_t total_bytes;
    const std::uint32_t most_producers;  // As the job asked, or 0.
    const double cost;                   // Forecaster::cost_of()
    Stage stage = Stage::staffing;
    Crew crew;
    std::map<std::string, std::string> barred;   // Producers that failed it by their own fault, and how.
    std::map<std::string, double> contributors;  // Those that have loaded it, and their threads.
    bool seen_whole = true;                      // No earlier scheduler had any of it.
    std::optional<wire::Ready> ready;
    Time ready_at{};
    bool started = false;       // It has been told to go.
    bool let_go = false;        // It has been told to start, in this round.
    bool leaving = false;       // It has been told to withdraw.
    bool begun = false;         // It can no longer be withdrawn.
    bool held = false;          // Unless it is paced, it then gets no more bands.
    bool short_handed = false;  // Its crew has changed for the worse.
    Time covered{};             // When the cluster last had the capacity for it.
    Time staffed{};             // When it last had a producer that answers.
    wire::Released progress;
    wire::Finished outcome;
    RateMeter meter;

private:
    void cut_into_bands(std::uint32_t threads);
    void choose_owners();
    void take_account(const wire::Finished& account);
    void take_ring(const wire::Reserved& ring);
    void preload(Crew::Worker& worker);
    void expel(const Node& from, const wire::Computed& result);
    void settle(const wire::Expelled& result);
    void end_attempt(const BandLedger::Attempt& attempt, bool published);
    void take_failure(const Node& from, const wire::Failed& failure);
    void release(const wire::Released& news);
    void catch_up(BandNumber released);
    void hedge();

    Desk& desk_;
    std::optional<dataplane::Layout> layout_;
    std::uint64_t run_bands_ = 0;
    std::uint64_t round_ = 0;
    wire::Reserved ring_;
    BandLedger ledger_;
    std::optional<Time> began_;
    std::string last_failure_;
};

}  // namespace pressfeed::control
