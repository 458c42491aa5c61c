#pragma once
#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>

namespace pressfeed::control {

struct TuningOptions {
    enum class Staging { automatic, direct, queued };

    Staging staging = Staging::automatic;
    std::uint32_t in_flight = 0;  // If 0, it is tuned.
};

/// The peak of the least-squares parabola through these points. Empty if it has none.
std::optional<double> parabola_peak(const std::map<std::uint32_t, double>& points);

/// Decides how one stream's bands go through a producer: fetch, render, seal. It has no thread and no clock,
/// and changes one thing at a time.
class Tuner {
public:
    /// What happened over a few bands. Stages' seconds are summed over their threads.
    struct Sample {
        double seconds = 0;
        double bytes = 0;
        double backlog = 0;  // The share of bands that left others waiting for a thread.
        double fetch_seconds = 0;
        double render_seconds = 0;
        double seal_seconds = 0;
        double processor_seconds = 0;
        double latency_seconds = 0;  // Of each band, from its Compute, and so with its wait for a thread.
    };

    /// It renders with `threads` bands in flight, or with more where they wait. There are `processors`.
    Tuner(const TuningOptions& options, std::uint32_t threads, std::uint32_t processors);
    void take(const Sample& sample);

    [[nodiscard]] bool fetch_queued() const { return fetch_queued_; }
    [[nodiscard]] bool seal_queued() const { return seal_queued_; }
    [[nodiscard]] std::uint32_t in_flight() const { return in_flight_; }
    [[nodiscard]] std::uint32_t most_in_flight() const { return most_; }
    [[nodiscard]] bool searching() const { return direct_rate_ || !to_try_.empty(); }

private:
    /// How many rounds to wait before trying again. It doubles each time that a try brings nothing.
    struct Patience {
        bool is_up() { return left == 0 || --left == 0; }
        void wait() { left = rounds = std::min(2 * rounds, 256U); }

        std::uint32_t rounds = 8;
        std::uint32_t left = 0;
    };

    /// True if it changed something.
    bool switch_stages(const Sample& sum);
    void search(const Sample& sum);
    template <typename Test>
    [[nodiscard]] bool always(Test test) const;

    const TuningOptions options_;
    const std::uint32_t threads_;
    const std::uint32_t processors_;
    const std::uint32_t most_;
    std::deque<Sample> round_;
    bool fetch_queued_;
    bool seal_queued_;
    std::optional<double> direct_rate_;  // While sealing through the queue is on trial.
    Patience seal_patience_;
    std::uint32_t in_flight_;
    std::uint32_t settled_;
    std::deque<std::uint32_t> to_try_;
    std::map<std::uint32_t, double> powers_;  // Throughput ÷ latency, by bands in flight.
    Patience search_patience_;
};

}  // namespace pressfeed::control
