#pragma once
#include <cmath>
#include <optional>
#include <span>

#include "control/forecast/model.h"

namespace pressfeed::control {

/// Of a busy producer's processors, what goes to jobs' work. Messages and waking take the rest.
constexpr double kEfficiency = 0.87;

/// A producer, as far as a forecast goes.
struct Renderer {
    double speed = 1;  // Of each of its processors, where the standard one's is 1.
    double processors = 1;
    double bandwidth = HUGE_VAL;
    bool local = true;  // It is on the consumer's host, and so shares its processors with that.
};

struct Reader {
    double speed = 1;
    double bandwidth = HUGE_VAL;
    bool stores = false;  // It writes files.
};

/// A processor's speed, from its time on the reference job.
double speed_of(const wire::Host& host);

/// What a consumer does for so many bytes.
double reading_work(double bytes, bool stores);
/// From the first Preload to the last row, unpaced.
double seconds_on(const Work& work, double bytes, std::span<const Renderer> group, const Reader& reader);
/// The fewest such producers, none on the consumer's host, that take no longer. Empty if no number does.
std::optional<std::uint32_t> producers_for(const Work& work, double bytes, Renderer each,
                                           const Reader& reader, double seconds);

}  // namespace pressfeed::control
