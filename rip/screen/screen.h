#pragma once
#include <memory>
#include <span>

#include "io/rotate/turn.h"
#include "rip/screen/thresholds.h"

namespace pressfeed::rip {

/// Output rows of one ink that lie between the same two widened rows.
struct ScreenRows {
    const Tone* above;              // From the first chunk that is screened, stored by phase; see tone.h.
    const Tone* below;              // Null if every weight is zero.
    std::span<const Tone> weights;  // For each of at most 8 rows, how far down it lies, of 32768.
    std::uint32_t first_row;        // On the sheet.
    io::RowsOut out;                // From the sheet's left edge.
    std::size_t width;              // Of the sheet.
    std::size_t above_stride = 0;   // Without `below`, each row may have tones of its own.
    io::RowsOut slot = out;         // Where the rows end up, which is fetched meanwhile.
    const Tone* gains = nullptr;  // Like `above`. Each tone is multiplied by 1 + gain / 32768, up to a solid.
};

/// Blends rows and turns their tones into drop codes, packed first pixel first. The thresholds are anchored
/// to the sheet, and inks that share an array each have their own phase of it. Immutable.
class Screen {
public:
    explicit Screen(const Settings& settings);

    /// Writes `chunks` chunks of each row from `first_chunk` on, and nothing past the end of a row.
    void apply(std::size_t ink, const ScreenRows& rows, std::size_t first_chunk, std::size_t chunks) const;

    /// The same for one pixel, without vectors.
    [[nodiscard]] int code(std::size_t ink, Tone tone, std::size_t x, std::size_t y) const;

private:
    struct InkScreen {
        int bits;
        std::shared_ptr<const Thresholds> thresholds;
        std::size_t top;  // The tile's row that is at the top of the sheet.
    };

    std::vector<InkScreen> inks_;
};

}  // namespace pressfeed::rip
