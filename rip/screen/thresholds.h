#pragma once
#include "io/memory/memory.h"
#include "rip/settings.h"
#include "rip/tone.h"

namespace pressfeed::rip {

/// A tile of thresholds with an ink's drop mixing folded in, laid out for the screen's kernel.
///
/// Where drop sizes are evenly spaced and hand over plainly, there is one level: it is added to the tone,
/// and the whole part is the code. Otherwise each size has a level, and the code is the number of
/// thresholds that the tone exceeds. A size that is not used has those of the next, and so is stepped over.
class Thresholds {
public:
    /// The array is read from `left` on. Continuous tone needs to know the number of `inks`.
    Thresholds(const Ink& ink, std::size_t left, std::size_t inks);

    // A row of the tile is, for each segment of 32 groups of 8 pixels and each level, 8 phases of 64 groups.
    // The second 32 repeat the next segment, so that a vector can start at any group of a tile of any width.
    static constexpr std::size_t kPhaseTones = 2 * kChunkGroups;
    static constexpr std::size_t kLevelTones = kPhases * kPhaseTones;

    [[nodiscard]] const Tone* at(std::size_t y, std::size_t group) const {
        return tones_.as<Tone>() + (y * segments_ + group / kChunkGroups) * levels * kLevelTones +
               group % kChunkGroups;
    }

    std::uint32_t height;
    std::uint32_t period;  // In groups.
    std::size_t levels = 1;
    std::vector<std::pair<Tone, Tone>>
        bounds;  // Of each level's thresholds. Empty if the one level is added.

private:
    std::size_t segments_;
    io::Memory tones_;
};

}  // namespace pressfeed::rip
