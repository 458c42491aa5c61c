#include "control/forecast/page_owners.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace pressfeed::control {
namespace {

constexpr std::size_t kPagesAheadEach = 4;

/// One window's pages on the producers, after what those have already.
struct Spread {
    void give(std::size_t page, std::size_t producer) {
        ends[producer] = end_with(page, producer);
        owners[page] = producer;
    }
    [[nodiscard]] double end_with(std::size_t page, std::size_t producer) const {
        return ends[producer] + costs[page] / speeds[producer];
    }
    [[nodiscard]] double end() const { return std::ranges::max(ends); }

    std::span<const double> costs;
    std::span<const double> speeds;
    std::vector<double> ends;
    std::vector<std::uint32_t> owners;
};

Spread list_schedule(Spread spread, const std::vector<std::size_t>& order) {
    for (const std::size_t page : order) {
        std::size_t best = 0;
        for (std::size_t producer = 1; producer < spread.ends.size(); ++producer) {
            if (spread.end_with(page, producer) < spread.end_with(page, best)) best = producer;
        }
        spread.give(page, best);
    }
    return spread;
}

std::optional<Spread> first_fit(Spread spread, const std::vector<std::size_t>& order, double limit) {
    for (const std::size_t page : order) {
        std::size_t producer = 0;
        while (producer < spread.ends.size() && spread.end_with(page, producer) > limit) ++producer;
        if (producer == spread.ends.size()) return std::nullopt;
        spread.give(page, producer);
    }
    return spread;
}

Spread multifit(const Spread& empty, const std::vector<std::size_t>& longest_first, Spread best) {
    double too_short = empty.end();
    for (int halving = 0; halving < 7; ++halving) {
        const double limit = (too_short + best.end()) / 2;
        if (std::optional<Spread> fitted = first_fit(empty, longest_first, limit)) {
            best = std::move(*fitted);
        } else {
            too_short = limit;
        }
    }
    return best;
}

}  // namespace

std::vector<std::uint32_t> spread_pages(std::span<const double> costs, std::span<const double> speeds) {
    std::vector<std::uint32_t> owners;
    std::vector<double> ends(speeds.size());
    while (owners.size() < costs.size()) {
        const std::size_t count = std::min(kPagesAheadEach * speeds.size(), costs.size() - owners.size());
        const Spread empty{costs.subspan(owners.size(), count), speeds, ends,
                           std::vector<std::uint32_t>(count)};
        std::vector<std::size_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        Spread chosen = list_schedule(empty, order);
        std::ranges::stable_sort(order, std::greater(), [&](std::size_t page) { return empty.costs[page]; });
        // In print order they are needed in turn, so another order must be clearly better.
        if (Spread packed = multifit(empty, order, list_schedule(empty, order));
            chosen.end() - packed.end() > 0.05 * (chosen.end() - std::ranges::min(ends)))
            chosen = std::move(packed);
        owners.insert(owners.end(), chosen.owners.begin(), chosen.owners.end());
        ends = chosen.ends;
    }
    return owners;
}

}  // namespace pressfeed::control
