#include "rip/colour/grid.h"

namespace pressfeed::rip {

Grid::Grid(int inputs, const std::vector<std::vector<Tone>>& nodes) : inputs_(inputs) {
    const std::size_t side = points(inputs);
    const std::size_t count = side * side * side * (inputs == 4 ? side : 1);
    for (std::size_t first = 0; first < nodes.size(); first += kOutputs) {
        Tone* out = tables_.emplace_back(count * 3 * kEdgeBytes).as<Tone>();
        std::array<const Tone*, kOutputs> rows{};
        for (std::size_t i = 0; i < kOutputs; ++i)
            rows[i] = nodes[std::min(first + i, nodes.size() - 1)].data();
        for (std::size_t node = 0; node < count; ++node) {
            for (const std::size_t step : {side * side, side, std::size_t{1}}) {
                // Edges that leave the grid are never read.
                const std::size_t neighbour = std::min(node + step, count - 1);
                for (const Tone* row : rows) {
                    *out++ = row[node];
                    *out++ = row[neighbour];
                }
            }
        }
    }
}

}  // namespace pressfeed::rip
