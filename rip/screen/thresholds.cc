#include "rip/screen/thresholds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "rip/screen/blue_noise.h"

namespace pressfeed::rip {
namespace {

/// How an ink's sizes hand over. As tone rises, each size's reach grows: the share of pixels that get it or
/// a larger one. A size starts when the one before is near its cap, at half that one's pace until the cap
/// is reached, and then at the same pace.
class Mixing {
public:
    explicit Mixing(const Ink& ink) : ink_(ink) {
        for (int code = 1; code <= std::ssize(ink.drops); ++code) {
            if (ink.drops[code - 1].picolitres > 0) codes.push_back(code);
        }
    }

    [[nodiscard]] bool plain() const {
        const int largest = (1 << ink_.bits) - 1;
        return ink_.drops.empty() || ink_.bits == 8 ||
               (std::ssize(codes) == largest && std::ranges::all_of(codes, [&](int code) {
                    const Drop& drop = ink_.drops[code - 1];
                    return std::abs(ink_.volume(code) * largest - code) < 1e-6 &&
                           (code == largest || (drop.cap == 1 && drop.overlap == 0));
                }));
    }

    /// The volume that is laid down when `level` has this reach.
    [[nodiscard]] double volume_at(std::size_t level, double reach) const {
        for (std::size_t i = level; i-- > 0;)
            reach = std::min(reach + drop(i).cap, 2 * reach + start_of_next(i));
        double volume = 0;
        for (std::size_t i = 0; i < codes.size(); ++i) {
            volume += std::clamp(reach, 0.0, 1.0) *
                      (ink_.volume(codes[i]) - (i == 0 ? 0 : ink_.volume(codes[i - 1])));
            reach = std::max(reach - drop(i).cap, (reach - start_of_next(i)) / 2);
        }
        return volume;
    }

    std::vector<int> codes;

private:
    [[nodiscard]] const Drop& drop(std::size_t level) const { return ink_.drops[codes[level] - 1]; }
    [[nodiscard]] double start_of_next(std::size_t level) const {
        return drop(level).cap * (1 - drop(level).overlap);
    }

    const Ink& ink_;
};

/// The order of an array's cells, spread evenly over 0..65535, so that any array gives the right tone.
/// Blue noise settles ties, so that an 8-bit array still has more than 256 tones.
std::vector<std::uint16_t> rank(const ThresholdArray& array) {
    std::vector<std::uint64_t> order(array.values.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
        const std::uint64_t noise = kBlueNoiseRanks[i / array.size.width % kNoiseSide * kNoiseSide +
                                                    i % array.size.width % kNoiseSide];
        order[i] = std::uint64_t{array.values[i]} << 48 | noise << 32 | i;
    }
    std::ranges::sort(order);
    std::vector<std::uint16_t> ranks(order.size());
    for (std::size_t i = 0; i < order.size(); ++i)
        ranks[order[i] & 0xffffffff] = (2 * i + 1) * 32768 / order.size();
    return ranks;
}

}  // namespace

Thresholds::Thresholds(const Ink& ink, std::size_t left, std::size_t inks) {
    const bool own = !ink.screen.values.empty() && ink.bits < 8;
    const std::vector<std::uint16_t> ranked = own ? rank(ink.screen) : std::vector<std::uint16_t>();
    const std::uint16_t* ranks = own ? ranked.data() : kBlueNoiseRanks.data();
    const std::size_t width = own ? ink.screen.size.width : kNoiseSide;
    height = own ? ink.screen.size.height : (ink.bits < 8 ? kNoiseSide : 1);
    period = width / std::gcd(width, kPhases);
    segments_ = io::divide_up(period, kChunkGroups);

    // For each level, the threshold for each of kSteps ranks. Finer ranks than that would not show.
    constexpr std::size_t kSteps = 4096;
    const Mixing mixing(ink);
    const Tone full = full_tone(ink.bits);
    std::vector<Tone> by_rank;
    if (!mixing.plain()) {
        levels = ink.bits == 2 ? 3 : mixing.codes.back();
        by_rank.assign(levels * kSteps, full);
        for (std::size_t level = 0; level < levels; ++level) {
            const std::size_t used = std::ranges::lower_bound(mixing.codes, level + 1) - mixing.codes.begin();
            for (std::size_t i = 0; used < mixing.codes.size() && i < kSteps; ++i)
                by_rank[level * kSteps + i] = static_cast<Tone>(std::min(
                    mixing.volume_at(used, (static_cast<double>(i) + 0.5) / kSteps) * full, full - 1.0));
            bounds.emplace_back(by_rank[level * kSteps], by_rank[(level + 1) * kSteps - 1]);
        }
    }
    // Continuous tone has one threshold. It is just under 1 / inks of a code, not a half, so that rounding
    // cannot lift the sum of a pixel's codes over the ink limit; the 2 covers the scaler's own rounding.
    const auto continuous = static_cast<Tone>((1 << fraction_bits(8)) / std::max<std::size_t>(inks, 2) - 2);

    tones_ = io::Memory(height * segments_ * levels * kLevelTones * sizeof(Tone));
    const std::size_t groups = period % kChunkGroups == 0 ? kChunkGroups : kPhaseTones;
    std::vector<std::size_t> columns(segments_ * kChunkPixels + kChunkPixels);
    for (std::size_t x = 0; x < columns.size(); ++x) columns[x] = (x + left) % width;
    Tone* out = tones_.as<Tone>();
    for (std::size_t y = 0; y < height; ++y, ranks += width) {
        for (std::size_t part = 0; part < segments_ * levels * kPhases; ++part, out += kPhaseTones) {
            const std::size_t* column = &columns[part / (levels * kPhases) * kChunkPixels + part % kPhases];
            const std::size_t level = part / kPhases % levels;
            for (std::size_t group = 0; group < groups; ++group) {
                const std::size_t place = ranks[column[group * kPhases]];
                if (!bounds.empty()) {
                    out[group] = by_rank[level * kSteps + place * kSteps / 65536];
                } else {
                    out[group] =
                        ink.bits == 8 ? continuous : static_cast<Tone>((65535 - place) >> (ink.bits + 1));
                }
            }
        }
    }
}

}  // namespace pressfeed::rip
