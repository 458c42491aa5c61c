#include "control/tuning/tuner.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "dataplane/ring/sizing.h"

namespace pressfeed::control {
namespace {

using Sample = Tuner::Sample;
using Staging = TuningOptions::Staging;

// Samples that must agree before anything changes, so that it does not flap.
constexpr std::size_t kRound = 5;

bool overloaded(const Sample& sample) { return sample.backlog > 0.5; }

}  // namespace

std::optional<double> parabola_peak(const std::map<std::uint32_t, double>& points) {
    if (points.size() < 3) return std::nullopt;
    // About the mean of x, and with the mean of x² taken out, the normal equations are two.
    const auto count = static_cast<double>(points.size());
    double mean = 0;
    for (const auto& [x, y] : points) mean += x / count;
    double xx = 0, xxx = 0, xxxx = 0, xy = 0, xxy = 0, sum = 0;
    for (const auto& [at, y] : points) {
        const double x = at - mean;
        xx += x * x, xxx += x * x * x, xxxx += x * x * x * x;
        sum += y, xy += x * y, xxy += x * x * y;
    }
    xxxx -= xx * xx / count;
    xxy -= xx * sum / count;
    const double a = (xxy * xx - xy * xxx) / (xxxx * xx - xxx * xxx);
    const double b = (xy - a * xxx) / xx;
    return a < 0 ? std::optional(mean - b / (2 * a)) : std::nullopt;
}

// The scheduler gives a producer no more bands than the most that it may have in flight.
Tuner::Tuner(const TuningOptions& options, std::uint32_t threads, std::uint32_t processors)
    : options_(options),
      threads_(threads),
      processors_(processors),
      most_(options.in_flight > 0 ? options.in_flight : dataplane::kBandsPerThread * threads),
      fetch_queued_(options.staging == Staging::queued),
      seal_queued_(fetch_queued_),
      in_flight_(options.in_flight > 0 ? options.in_flight : threads),
      settled_(in_flight_) {}

template <typename Test>
bool Tuner::always(Test test) const {
    return std::ranges::all_of(round_, test);
}

void Tuner::take(const Sample& sample) {
    round_.push_back(sample);
    // Powers a few percent apart are compared, which takes longer than to see a trend.
    if (round_.size() < (to_try_.empty() ? kRound : 2 * kRound)) return;
    Sample sum;
    for (const Sample& each : round_) {
        for (double Sample::*part : {&Sample::seconds, &Sample::bytes, &Sample::fetch_seconds,
                                     &Sample::processor_seconds, &Sample::latency_seconds})
            sum.*part += each.*part;
        sum.backlog += each.backlog / static_cast<double>(round_.size());
    }
    const bool switched = options_.staging == Staging::automatic && to_try_.empty() && switch_stages(sum);
    if (!switched && options_.in_flight == 0) search(sum);
    round_.clear();
}

bool Tuner::switch_stages(const Sample& sum) {
    const double rate = sum.bytes / sum.seconds;
    if (direct_rate_) {
        seal_queued_ = rate > 1.03 * *std::exchange(direct_rate_, std::nullopt);
        if (!seal_queued_) seal_patience_.wait();
        return !seal_queued_;
    }
    // Fetching wants a queue because it blocks, and sealing when bands wait and a processor could be had for
    // it.
    // Inputs come in runs that last many bands, so fetching is judged by the whole round.
    const bool blocks = sum.fetch_seconds > (fetch_queued_ ? 0.02 : 0.1) * sum.seconds;
    const auto holds_up = [this](const Sample& each) {
        return overloaded(each) && each.seal_seconds > 0.1 * each.render_seconds && in_flight_ < processors_;
    };
    if (fetch_queued_ != blocks) return fetch_queued_ = !fetch_queued_, true;
    if (seal_queued_ && always(std::not_fn(holds_up))) return seal_queued_ = false, true;
    if (seal_queued_ || !always(holds_up) || !seal_patience_.is_up()) return false;
    direct_rate_ = rate;
    return seal_queued_ = true;
}

void Tuner::search(const Sample& sum) {
    if (to_try_.empty()) {
        // More bands in flight can only help while some wait and processors are idle, and not if it is for a
        // decoder, which keeps one processor busy.
        const double busy = sum.processor_seconds / sum.seconds;
        const bool blocked =
            overloaded(sum) && busy < 0.9 * threads_ && (busy < 0.9 || sum.fetch_seconds > 0.1 * sum.seconds);
        if ((!blocked && in_flight_ == threads_) || !search_patience_.is_up()) return;
        const std::uint32_t step = (threads_ + 1) / 2;
        const std::uint32_t least = std::clamp(in_flight_, threads_ + step, most_ - step) - step;
        to_try_ = {least + 2 * step, least + step, least};
        return static_cast<void>(in_flight_ = to_try_.front());
    }
    // Each band in flight holds memory, so of two that do as well, the lower is better.
    const double thrift = 1 - 0.04 * in_flight_ / threads_;
    powers_[in_flight_] = sum.bytes / sum.seconds / (sum.latency_seconds / sum.bytes) * thrift;
    std::erase(to_try_, in_flight_);
    if (!to_try_.empty()) return static_cast<void>(in_flight_ = to_try_.front());

    const auto best = std::ranges::max_element(powers_, {}, &decltype(powers_)::value_type::second);
    const double peak = std::clamp<double>(parabola_peak(powers_).value_or(best->first), threads_, most_);
    in_flight_ = std::abs(peak - settled_) < 0.5 ? settled_ : static_cast<std::uint32_t>(std::lround(peak));
    if (std::exchange(settled_, in_flight_) != in_flight_) search_patience_.rounds /= 2;
    search_patience_.rounds = std::max(search_patience_.rounds, 4U);
    search_patience_.wait();
    powers_.clear();
}

}  // namespace pressfeed::control
