#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "io/memory/memory.h"
#include "rip/tone.h"

namespace pressfeed::rip {

using InkTones = std::array<Tone, kInkCount>;

/// A colour transform sampled on an even grid, laid out for tetrahedral interpolation.
///
/// A tetrahedron's four corners are two edges of the grid, so the table holds edges: for each node and
/// each of three axes, the tones of the node and its neighbour, interleaved. A pixel then takes two
/// 16-byte loads and two multiply-adds. A fourth input (K) selects between whole three-axis tables.
class Grid {
public:
    static constexpr int kRgbPoints = 33;  // The sizes that Little CMS itself uses.
    static constexpr int kCmykPoints = 17;
    static constexpr int kEdgeBytes = 2 * sizeof(InkTones);

    /// `nodes` has the third input changing fastest, then the second, the first and the fourth.
    Grid(int points, std::span<const InkTones> nodes);

    [[nodiscard]] const void* edges() const { return edges_.data(); }

private:
    io::Memory edges_;
};

}  // namespace pressfeed::rip
