#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>

namespace pressfeed::control {

/// How many producers a cluster wants, for a site's automation. It is told the need once a second, and
/// changes by one at a time: soon upwards, and slowly downwards.
class Sizer {
public:
    /// `need` is in producers, fully used. While one of those that it `has` is still tuning itself, it waits
    /// longer before it asks for more.
    void take(double need, std::uint32_t has, bool tuning) {
        constexpr double kUsualLoad = 0.8;
        constexpr int kSecondsUp = 5;
        constexpr int kSecondsDown = 30;
        const double enough = std::max(1.0, std::ceil(need / kUsualLoad));
        if (wanted_ == 0) wanted_ = std::max(has, 1U);
        short_for_ = enough > wanted_ ? short_for_ + 1 : 0;
        idle_for_ = enough < wanted_ ? idle_for_ + 1 : 0;
        if (short_for_ >= (tuning ? 3 : 1) * kSecondsUp)
            wanted_ = std::max(wanted_ + 1, static_cast<std::uint32_t>(std::min<double>(has, enough))),
            short_for_ = 0;
        if (idle_for_ >= kSecondsDown) --wanted_, idle_for_ = 0;
    }

    [[nodiscard]] std::uint32_t wanted() const { return std::max(wanted_, 1U); }

private:
    std::uint32_t wanted_ = 0;
    int short_for_ = 0;
    int idle_for_ = 0;
};

}  // namespace pressfeed::control
