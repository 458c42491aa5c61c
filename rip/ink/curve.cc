#include "rip/ink/curve.h"

#include <algorithm>

#include "rip/settings.h"

namespace pressfeed::rip {

double Curve::operator()(double input) const {
    if (points.empty()) return input;
    const auto next =
        std::ranges::lower_bound(points, input, {}, [](const auto& point) { return point.first; });
    if (next == points.begin()) return next->second;
    if (next == points.end()) return points.back().second;
    const auto [x, y] = next[-1];
    return y + (next->second - y) * (input - x) / (next->first - x);
}

Curve Curve::inverse() const {
    Curve swapped = *this;
    for (auto& [x, y] : swapped.points) std::swap(x, y);
    return swapped;
}

Curve share_of_channel(const Settings& settings, int ink) {
    const Ink& own = settings.inks[ink];
    std::vector<const Ink*> lights;
    for (const Ink& other : settings.inks) {
        if (other.channel == own.channel && other.strength < 1) lights.push_back(&other);
    }
    if (lights.empty()) return {};
    std::ranges::sort(lights, {}, &Ink::strength);
    Curve share{{{0, 0}}};
    for (const Ink* light : lights)
        share.points.emplace_back(light->strength * light->peak, light == &own ? own.peak : 0);
    const double end = lights.back()->fade_end;
    share.points.emplace_back(end, own.strength < 1 ? 0 : end);
    share.points.emplace_back(1, own.strength < 1 ? 0 : 1);
    return share;
}

}  // namespace pressfeed::rip
