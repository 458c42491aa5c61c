#pragma once
#include "io/rotate/tiling.h"

namespace pressfeed::io {

/// Is told the share that is done, many times a second, on the caller's thread. It throws to cancel.
using Progress = std::function<void(double)>;

/// Carries out a plan. The files have the space that it asks for. What lies past the matrix's end in the
/// output is overwritten, and is the caller's to cut off.
void rotate(const Rotation& rotation, const TilingPlan& plan, const Progress& progress);

// Its two cases. `memory` is the read room, the write room and the pool, in that order.
void rotate_by_rows(const Rotation& rotation, const TilingPlan& plan, Bytes memory, const Progress& progress);
void rotate_by_tiles(const Rotation& rotation, const TilingPlan& plan, Bytes memory,
                     const Progress& progress);

}  // namespace pressfeed::io
