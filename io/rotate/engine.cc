#include "io/rotate/engine.h"

namespace pressfeed::io {

void rotate(const Rotation& rotation, const TilingPlan& plan, const Progress& progress) {
    const std::size_t bytes = plan.read_room + plan.write_room + plan.pool_cells * plan.grid.cell_bytes;
    const Memory memory(bytes);
    (rotation.turn.transpose ? rotate_by_tiles : rotate_by_rows)(rotation, plan, memory.bytes().first(bytes),
                                                                 progress);
}

}  // namespace pressfeed::io
