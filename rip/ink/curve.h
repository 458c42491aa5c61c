#pragma once
#include <utility>
#include <vector>

namespace pressfeed::rip {

/// Straight lines through points, from 0 to 1 on both axes. With no points, it changes nothing.
struct Curve {
    std::vector<std::pair<double, double>> points;  // By rising input.

    double operator()(double input) const;
    /// For a curve that never falls: the least input that gives each output.
    [[nodiscard]] Curve inverse() const;
};

struct Settings;

/// From its channel's tone to the amount of one process ink. Light inks take the light tones in turn, and
/// the sum of amount times strength is always the tone.
Curve share_of_channel(const Settings& settings, int ink);

}  // namespace pressfeed::rip
