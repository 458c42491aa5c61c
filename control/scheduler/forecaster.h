#pragma once
#include "control/forecast/timing.h"
#include "control/scheduler/node.h"

namespace pressfeed::control {

/// What a job's forecasts are made from. It does not change while the job waits.
struct Profile {
    Profile() = default;
    explicit Profile(const wire::Job& job);

    Features features{};  // Of all its legs.
    double bytes = 0;
    std::uint32_t producers = 1;  // That it gets if it is not paced.
};

/// The cost model, applied to the producers that a cluster has now.
class Forecaster {
public:
    void survey(const Nodes& nodes);

    /// Unpaced, on that consumer.
    [[nodiscard]] double seconds_for(const Profile& job, const Node& consumer) const;
    /// How many of the reference job's bytes each of its own is worth to a producer, once it runs.
    [[nodiscard]] double cost_of(const wire::Job& spec, const Profile& job) const;
    /// What its decoding, which no second thread can share, lets a press take.
    [[nodiscard]] double most_rate(const wire::Job& spec, const Profile& job) const;
    /// On each producer alone, and on as many as it would get.
    [[nodiscard]] wire::Forecast forecast(const wire::Job& spec, const Node& consumer) const;

    CostModel model;

private:
    struct Known {
        std::string name;
        std::size_t host;
        Renderer renderer;
    };

    [[nodiscard]] Work running_work(const Profile& job) const;

    std::vector<Known> producers_;  // The strongest first.
    Renderer usual_;                // The median.
};

Renderer renderer_of(const wire::Register& facts);

}  // namespace pressfeed::control
