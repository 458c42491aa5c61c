#pragma once
#include <optional>
#include <stdexcept>

#include "io/rotate/rotation.h"

namespace pressfeed::io {

/// A count of cells along an input row and down an input column.
struct Cells {
    std::uint64_t across = 0;
    std::uint64_t down = 0;
    [[nodiscard]] std::uint64_t count() const { return across * down; }
};

/// A transposition cuts the matrix into cells of a few pages. A cell is held transposed: each of its
/// input columns is a piece of an output row. Cells count from the input's left and the output's left.
struct CellGrid {
    CellGrid() = default;
    explicit CellGrid(Shape shape);

    std::size_t columns = 0;
    std::size_t rows = 0;
    std::size_t piece_bytes = 0;
    std::size_t cell_bytes = 0;  // Whole pages.
    Cells size;
};

/// How a rotation uses its memory and its disks. A tile is the cells that are in memory at once: a wide
/// one makes long reads, and a tall one long writes.
struct TilingPlan {
    CellGrid grid;
    /// For two passes, the tile of the first, which only spills cells. It is a whole number of `tile` wide.
    std::optional<Cells> spill_tile;
    Cells tile;  // Of the pass that writes the output. Empty unless the turn transposes.
    bool staged = false;

    std::size_t read_room = 0;
    std::size_t write_room = 0;
    std::size_t pool_cells = 0;

    std::uint64_t spill_offset = 0;
    std::uint64_t output_bytes = 0;  // What the files need while the work goes on, from their starts.
    std::uint64_t stage_bytes = 0;
    double seconds = 0;  // By the devices' models.

    [[nodiscard]] int passes() const { return spill_tile ? 2 : 1; }
    /// Areas are this small where they can be, so that several are on their way at once.
    static std::size_t area_bytes(std::size_t room) { return room / 4; }
};

struct TooLittleMemory : std::runtime_error {
    explicit TooLittleMemory(std::size_t enough_bytes)
        : std::runtime_error("too little memory to turn rows this long"), enough(enough_bytes) {}
    std::size_t enough;
};

/// The quickest plan that fits the memory. Throws TooLittleMemory if none does.
TilingPlan plan_tiling(const Rotation& rotation);

}  // namespace pressfeed::io
