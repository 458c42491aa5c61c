// Prints the definition of kBlueNoiseRanks, made with Ulichney's void-and-cluster method on a torus.
// Energies are integers and the seed is fixed, so every build gets the same screen.
#include <algorithm>
#include <cstdio>
#include <limits>
#include <random>
#include <vector>

#include "rip/screen/blue_noise.h"

namespace {

constexpr int kSide = pressfeed::rip::kNoiseSide;
constexpr int kCells = kSide * kSide;
constexpr int kReach = 24;
constexpr int kSpan = 2 * kReach + 1;

/// A set of dots, and how crowded each cell is by them.
class Pattern {
public:
    Pattern() {
        // Near a dot this is close to a Gaussian with a sigma of 1.5. Its longer tail still tells cells
        // apart in the lightest tints, where a Gaussian has fallen to nothing.
        for (int dy = -kReach; dy <= kReach; ++dy) {
            for (int dx = -kReach; dx <= kReach; ++dx) {
                const double near = 1 / (1 + (dx * dx + dy * dy) / 20.0);
                const double weight = near * near * near * near * near;
                const bool inside = dx * dx + dy * dy <= kReach * kReach;
                kernel_.push_back(inside ? static_cast<std::int64_t>(weight * 0x1p44) : 0);
            }
        }
    }

    [[nodiscard]] bool has_dot(int cell) const { return energy_[cell] >= kDot; }
    void add(int cell) { change(cell, 1); }
    void remove(int cell) { change(cell, -1); }
    [[nodiscard]] int largest_void() { return extreme(lowest_, std::less<>()); }
    [[nodiscard]] int tightest_cluster() { return extreme(highest_, std::greater<>()); }

private:
    // Added to a cell that holds a dot, so that the lowest energy is never a dot and the highest always.
    static constexpr std::int64_t kDot = std::int64_t{1} << 60;
    static constexpr int kStale = -1;

    void change(int cell, std::int64_t sign) {
        energy_[cell] += sign * kDot;
        for (int j = 0; j < kSpan; ++j) {
            const int y = (cell / kSide + j - kReach + kSide) % kSide;
            for (int i = 0; i < kSpan; ++i) {
                energy_[y * kSide + (cell + i - kReach + kSide) % kSide] += sign * kernel_[j * kSpan + i];
            }
            lowest_[y] = highest_[y] = kStale;
        }
    }

    /// `of_row` remembers each row's extreme cell, so only the rows that changed are searched again.
    template <typename Before>
    int extreme(std::vector<int>& of_row, Before before) {
        for (int y = 0; y < kSide; ++y) {
            if (of_row[y] != kStale) continue;
            const auto row = energy_.begin() + std::ptrdiff_t{y} * kSide;
            of_row[y] = static_cast<int>(std::min_element(row, row + kSide, before) - energy_.begin());
        }
        return *std::min_element(of_row.begin(), of_row.end(),
                                 [&](int a, int b) { return before(energy_[a], energy_[b]); });
    }

    std::vector<std::int64_t> kernel_;
    std::vector<std::int64_t> energy_ = std::vector<std::int64_t>(kCells);
    std::vector<int> lowest_ = std::vector<int>(kSide, kStale);
    std::vector<int> highest_ = std::vector<int>(kSide, kStale);
};

/// Random dots, moved from clusters into voids until none has a better place.
Pattern even_pattern(int dots) {
    Pattern pattern;
    std::mt19937 random(1);
    for (int placed = 0; placed < dots;) {
        const auto cell = static_cast<int>(random() % kCells);
        if (pattern.has_dot(cell)) continue;
        pattern.add(cell);
        ++placed;
    }
    for (int from = 0, to = 1; from != to;) {
        pattern.remove(from = pattern.tightest_cluster());
        pattern.add(to = pattern.largest_void());
    }
    return pattern;
}

}  // namespace

int main() {
    constexpr int kFirstDots = kCells / 10;
    Pattern rising = even_pattern(kFirstDots);
    Pattern falling = rising;
    std::vector<int> ranks(kCells);
    for (int rank = kFirstDots - 1; rank >= 0; --rank) {
        const int cell = falling.tightest_cluster();
        falling.remove(cell);
        ranks[cell] = rank;
    }
    for (int rank = kFirstDots; rank < kCells; ++rank) {
        const int cell = rising.largest_void();
        rising.add(cell);
        ranks[cell] = rank;
    }

    std::printf("#include \"rip/screen/blue_noise.h\"\n");
    std::printf("const std::array<std::uint16_t, %d> pressfeed::rip::kBlueNoiseRanks{\n", kCells);
    for (int cell = 0; cell < kCells; ++cell) std::printf("%d,%s", ranks[cell], cell % 16 == 15 ? "\n" : "");
    std::printf("};\n");
}
