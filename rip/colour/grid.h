#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "io/memory/memory.h"
#include "rip/tone.h"

namespace pressfeed::rip {

/// A colour transform sampled on an even grid, laid out for tetrahedral interpolation.
///
/// A tetrahedron's four corners are two edges of the grid, so the table holds edges: for each node and
/// each of three axes, the tones of the node and its neighbour, interleaved. A pixel then takes two
/// 16-byte loads and two multiply-adds. A fourth input (K) selects between whole three-axis tables.
class Grid {
public:
    static constexpr std::size_t kOutputs = 4;  // Of one table.
    static constexpr int kEdgeBytes = 2 * kOutputs * sizeof(Tone);
    /// Along each axis: the sizes that Little CMS itself uses.
    static constexpr int points(int inputs) { return inputs == 3 ? 33 : 17; }

    /// `nodes` has a row for each output, with the third input changing fastest, then the second, the first
    /// and the fourth.
    Grid(int inputs, const std::vector<std::vector<Tone>>& nodes);

    [[nodiscard]] int inputs() const { return inputs_; }
    [[nodiscard]] const std::vector<io::Memory>& tables() const { return tables_; }

private:
    int inputs_;
    std::vector<io::Memory> tables_;
};

}  // namespace pressfeed::rip
