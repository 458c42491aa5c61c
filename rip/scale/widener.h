#pragma once
#include <cstdint>

#include "io/memory/memory.h"
#include "rip/layout/placement.h"
#include "rip/scale/axis.h"
#include "rip/tone.h"

namespace pressfeed::rip {

/// Enlarges rows of tones and lays them across the sheet, stored by phase (see tone.h) for the screen.
/// Margins, gaps and the pixels past the sheet get no ink. Immutable, so threads share it.
class Widener {
public:
    /// `source` is at most the printed width.
    Widener(std::uint32_t source, const Run& across, Filter filter);

    /// Writes `chunks` chunks of the row, from `first_chunk` on, to `out`. `in` has the margins of ToneRows.
    void widen(const Tone* in, Tone full, std::size_t first_chunk, std::size_t chunks, Tone* out) const;

    /// True if widening a row again is quicker than fetching it from beyond the L2 cache.
    [[nodiscard]] bool cheap() const { return ratio_ >= 4 && neighbour_ != Neighbour::cubic; }

    /// Eight neighbouring output pixels read a window of eight source pixels: one 128-bit block.
    /// Group 8 * b + j of a chunk is at [j][b], so that a vector's blocks are adjacent.
    struct Chunk {
        static constexpr std::size_t kBlocks = kChunkGroups / kPhases;
        std::uint8_t shuffle[kPhases][kBlocks][16];  // Picks each pixel's left neighbour from the window.
        Tone weight[kPhases][kBlocks][kPhases];
        std::int32_t window[kPhases][kBlocks];  // In bytes from the start of the row.
    };
    /// The outer weights of a cubic, whose Chunk::weight is CubicWeights::minus_next.
    struct Bends {
        Tone before[kPhases][Chunk::kBlocks][kPhases];
        Tone beyond[kPhases][Chunk::kBlocks][kPhases];
    };
    /// Where a pixel's neighbours come from.
    enum class Neighbour { unused, same_window, next_window, cubic };

private:
    /// A second look at a chunk, for pixels whose source is outside their group's window. That happens
    /// where one repeat follows another closely, and where a doubled source is wider than the print.
    struct Pass {
        std::size_t chunk;
        std::size_t table;
    };

    void place(std::size_t table, std::size_t x, std::uint32_t window, Between position);

    io::Memory chunks_;
    io::Memory bends_;
    std::vector<Pass> extra_;  // By chunk.
    // The chunks that lie well inside an image whose ratio is 2, 4 or 8.
    std::size_t whole_first_ = 0;
    std::size_t whole_end_ = 0;
    std::size_t ratio_ = 0;
    std::size_t margin_ = 0;  // It wraps round where the image starts left of the sheet.
    Neighbour neighbour_ = Neighbour::unused;
};

/// The same cubic, between four widened rows. The rows that result follow each other in `out`.
void blend_cubic(const std::array<const Tone*, 4>& rows, std::span<const CubicWeights> weights, Tone full,
                 std::size_t count, Tone* out);

}  // namespace pressfeed::rip
