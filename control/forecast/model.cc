#include "control/forecast/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/error.h"

namespace pressfeed::control {
namespace {

constexpr std::uint32_t kVersion = 1;
// A built-in figure counts as much as this many jobs that consist of its feature alone.
constexpr double kTrust = 0.25;
constexpr double kMemoryJobs = 1000;

}  // namespace

CostModel::CostModel(const wire::Learned& learned) : jobs_(learned.jobs()) {
    const auto known = static_cast<std::size_t>(learned.targets_size());
    if (learned.version() > kVersion || known > kFeatures)
        io::fail("a later version of pressfeed stored its forecasts");
    if (static_cast<std::size_t>(learned.products_size()) != known * known)
        io::fail("the stored forecasts are damaged");
    for (std::size_t i = 0; i < known; ++i) {
        targets_[i] = learned.targets(static_cast<int>(i));
        std::copy_n(learned.products().data() + i * known, known, products_[i].begin());
    }
    std::ranges::transform(kFeatureFacts, seconds_.begin(), &FeatureFacts::seconds);
    for (int pass = 0; pass < 50 && known > 0; ++pass) fit();
}

Work CostModel::work_of(const Features& features) const {
    std::array<double, 3> sums{};
    for (std::size_t i = 0; i < kFeatures; ++i)
        sums.at(kFeatureFacts[i].kind) += features.at(i) * seconds_[i];
    const double drawn = features[Feature::drawn_pages];
    return {sums[0], sums[1], sums[2], drawn > 0 ? sums[0] / drawn : 0};
}

void CostModel::learn(Features features, double producers, double threads, double work) {
    const std::array copies{1.0, producers,
                            std::max(producers, std::min(threads, features[Feature::drawn_pages]))};
    for (std::size_t i = 0; i < kFeatures; ++i) features.at(i) *= copies.at(kFeatureFacts[i].kind);
    const double forecast = work_of(features).total();
    // A freak must not undo what many jobs have shown.
    work = std::clamp(work, forecast / 3, forecast * 3);
    // Errors relative to the work alone would favour forecasts that are too low.
    const double weight = 1 / (work * forecast);
    if (!std::isfinite(weight)) return;
    for (std::size_t i = 0; i < kFeatures; ++i) {
        if (features.at(i) == 0) continue;
        targets_[i] += weight * features.at(i) * work;
        for (std::size_t j = 0; j < kFeatures; ++j)
            products_[i][j] += weight * features.at(i) * features.at(j);
    }
    for (std::size_t i = 0; i < kFeatures; ++i) {
        targets_[i] *= 1 - 1 / kMemoryJobs;
        for (double& product : products_[i]) product *= 1 - 1 / kMemoryJobs;
    }
    ++jobs_;
    fit();
}

// Gauss-Seidel, from the last result. Nothing costs less than nothing.
void CostModel::fit() {
    for (int pass = 0; pass < 8; ++pass) {
        for (std::size_t i = 0; i < kFeatures; ++i) {
            if (products_[i][i] == 0) continue;
            const double built_in = kFeatureFacts[i].seconds;
            const double pull = kTrust / (built_in * built_in);
            const double fitted =
                std::inner_product(seconds_.begin(), seconds_.end(), products_[i].begin(), 0.0);
            const double step =
                (targets_[i] - fitted + pull * (built_in - seconds_[i])) / (products_[i][i] + pull);
            seconds_[i] = std::max(seconds_[i] + step, built_in / 20);
        }
    }
}

wire::Learned CostModel::learned() const {
    wire::Learned learned;
    learned.set_version(kVersion);
    learned.set_jobs(jobs_);
    learned.mutable_targets()->Add(targets_.begin(), targets_.end());
    for (const auto& row : products_) learned.mutable_products()->Add(row.begin(), row.end());
    return learned;
}

}  // namespace pressfeed::control
