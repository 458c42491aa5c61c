#pragma once
#include <cstdint>

#include "io/memory/memory.h"
#include "rip/settings.h"
#include "rip/tone.h"

namespace pressfeed::rip {

/// Enlarges rows of tones to the output width, and stores them by phase (see tone.h) for the screen.
/// Pixels past the output width get no ink. Immutable, so threads share it.
class Widener {
public:
    /// `source` is at most `output`.
    Widener(std::uint32_t source, std::uint32_t output, Filter filter);

    /// Fills `chunks` chunks of `out`, from `first_chunk` on. Reads up to 16 tones past the end of `in`.
    void widen(const Tone* in, std::size_t first_chunk, std::size_t chunks, Tone* out) const;

    /// Eight neighbouring output pixels read a window of eight source pixels: one 128-bit block.
    /// Group 8 * b + j of a chunk is at [j][b], so that a vector's blocks are adjacent.
    struct Chunk {
        static constexpr std::size_t kBlocks = kChunkGroups / kPhases;
        std::uint8_t shuffle[kPhases][kBlocks][16];  // Picks each pixel's left neighbour from the window.
        Tone weight[kPhases][kBlocks][kPhases];
        std::int32_t window[kPhases][kBlocks];  // In bytes from the start of the row.
    };
    /// Where a pixel's right neighbour comes from.
    enum class Neighbour { unused, same_window, next_window };

private:
    io::Memory chunks_;
    Neighbour neighbour_ = Neighbour::unused;
};

}  // namespace pressfeed::rip
