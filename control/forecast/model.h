#pragma once
#include "control/forecast/features.h"

namespace pressfeed::control {

/// Work is counted in seconds of a standard processor: one that renders the reference job at this rate.
constexpr double kStandardBytesPerSecond = 2.5e9;

/// By FeatureFacts::Kind.
struct Work {
    [[nodiscard]] double total() const { return shared + alone + start; }

    double shared = 0;
    double alone = 0;
    double start = 0;
    double page = 0;  // A drawn page's part of `shared`, on average.
};

/// Forecasts a job's work from its features, and learns from what jobs took: least squares on relative
/// errors, drawn towards the built-in figures and slowly forgetting.
class CostModel {
public:
    CostModel() : CostModel(wire::Learned()) {}
    explicit CostModel(const wire::Learned& learned);

    [[nodiscard]] Work work_of(const Features& features) const;
    /// The job took so much work on so many producers, with so many threads together.
    void learn(Features features, double producers, double threads, double work);
    [[nodiscard]] wire::Learned learned() const;
    [[nodiscard]] const std::array<double, kFeatures>& seconds() const { return seconds_; }
    [[nodiscard]] std::uint64_t jobs() const { return jobs_; }

private:
    void fit();

    // The normal equations.
    std::array<std::array<double, kFeatures>, kFeatures> products_{};
    std::array<double, kFeatures> targets_{};
    std::array<double, kFeatures> seconds_{};
    std::uint64_t jobs_ = 0;
};

}  // namespace pressfeed::control
