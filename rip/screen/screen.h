#pragma once
#include <cstdint>
#include <span>

#include "io/memory/memory.h"
#include "rip/tone.h"

namespace pressfeed::rip {

/// Output rows of one ink that lie between the same two widened rows.
struct ScreenRows {
    const Tone* above;              // Stored by phase; see tone.h.
    const Tone* below;              // Null if every weight is zero.
    std::span<const Tone> weights;  // For each output row, how far down it lies, of 32768.
    std::uint32_t first_row;        // On the page.
    std::uint8_t* out;              // The start of the first row.
    std::size_t row_bytes;
};

/// Blends rows, adds a threshold and keeps the whole part as the drop code, packed first pixel first.
/// The thresholds are anchored to the page, and each ink has its own phase. Immutable.
class Screen {
public:
    explicit Screen(int bits);

    /// Writes `chunks` chunks of each row from `first_chunk` on, and nothing past the end of a row.
    void apply(int ink, const ScreenRows& rows, std::size_t first_chunk, std::size_t chunks) const;

    /// What is added to the tone of a pixel.
    [[nodiscard]] Tone threshold(int ink, std::size_t x, std::size_t y) const;

private:
    int bits_;
    io::Memory thresholds_;  // A tile for each ink, its rows stored by phase.
};

}  // namespace pressfeed::rip
