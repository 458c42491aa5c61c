#include "rip/colour/grid.h"

namespace pressfeed::rip {

Grid::Grid(int points, std::span<const InkTones> nodes) : edges_(nodes.size() * 3 * kEdgeBytes) {
    const auto side = static_cast<std::size_t>(points);
    Tone* out = edges_.as<Tone>();
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        for (const std::size_t step : {side * side, side, std::size_t{1}}) {
            // Edges that leave the grid are never read.
            const InkTones& neighbour = nodes[std::min(node + step, nodes.size() - 1)];
            for (int ink = 0; ink < kInkCount; ++ink) {
                *out++ = nodes[node][ink];
                *out++ = neighbour[ink];
            }
        }
    }
}

}  // namespace pressfeed::rip
