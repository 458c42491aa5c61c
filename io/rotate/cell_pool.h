#pragma once
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "io/rotate/tiling.h"

namespace pressfeed::io {

/// A rectangle of the grid, and where its cells are.
struct Tile {
    std::uint64_t left = 0;
    std::uint64_t top = 0;
    Cells size;
    std::vector<std::uint32_t> slots;  // Row by row.

    [[nodiscard]] std::uint32_t slot(std::uint64_t x, std::uint64_t y) const {
        return slots[y * size.across + x];
    }
};

/// The memory between the thread that fills tiles and the one that empties them. A tile is filled row by
/// row and emptied column by column, and each cell that one gives up the next can use at once. So reading
/// and writing overlap, yet a tile may take all of the memory and not half.
class CellPool {
public:
    CellPool(Bytes memory, std::size_t cell_bytes);

    [[nodiscard]] std::uint8_t* cell(std::uint32_t slot) const { return memory_ + slot * cell_bytes_; }

    /// Waits for free cells and gives them to row `y` of `tile`.
    void claim_row(Tile& tile, std::uint64_t y);
    void hand_over(Tile tile);

    /// Waits for the next full tile, and calls `meanwhile` now and then.
    Tile take(const std::function<void()>& meanwhile);
    void release_columns(const Tile& tile, std::uint64_t first, std::uint64_t end);

    /// Makes both threads' waits throw the exception that is being handled, unless one came before it.
    void fail();

private:
    void wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready);

    std::uint8_t* memory_;
    std::size_t cell_bytes_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::uint32_t> free_;
    std::optional<Tile> full_;
    std::exception_ptr failure_;
};

}  // namespace pressfeed::io
