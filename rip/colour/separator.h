#pragma once
#include <optional>

#include "rip/colour/grid.h"
#include "rip/ink/ink_limit.h"
#include "rip/ink/tone_map.h"

namespace pressfeed::rip {

/// Turns source pixels into the volume of each ink, calibrated and within the total limit. Immutable, so
/// threads share it.
///
/// The steps are: colour into the profile's channels, spots merged over those, channels split into light
/// and dark inks, spots laid on their own inks, white or varnish made, curves, and the limit. Unless spots
/// get in the way, all that follows from colour alone is folded into one grid or one curve for each ink.
class Separator {
public:
    Separator(const Pixels& pixels, const Settings& settings);

    /// The other inks stay empty, and their rows are not written.
    [[nodiscard]] InkSet used() const { return used_; }
    [[nodiscard]] std::size_t pixel_bytes() const { return pixels_.pixel_bytes(); }
    [[nodiscard]] const InkLimit& limit() const { return *limit_; }

    void separate(const std::uint8_t* pixels, std::size_t count, const InkRows& out) const;

private:
    using Rows = std::array<Tone*, kMaxChannels>;
    /// Row `from`, through a map, is row `to`.
    struct Mapping {
        std::size_t from;
        std::size_t to;
        ToneMap map;
    };
    struct MergedSpot {
        std::size_t sample;
        std::vector<Tone> amounts;  // Of each channel, for a solid.
    };
    /// An ink that spots or a generator add to, after which its curve applies.
    struct Finish {
        std::size_t ink;
        bool from_colour;
        std::vector<std::size_t> samples;
        Ink::Generate generate;
        ToneMap curve;
    };

    void plan_finishes(const Settings& settings);
    void plan_colour(const Settings& settings);
    void separate_piece(const std::uint8_t* pixels, std::size_t count, const InkRows& out) const;
    void finish(const Finish& finish, const Rows& samples, std::size_t count, const InkRows& out) const;

    Pixels pixels_;
    InkSet used_;
    InkSet artwork_;  // The inks that are not generated.
    bool folded_ = true;
    int blackened_ = -1;        // The channel that is solid throughout.
    std::optional<Grid> grid_;  // Gives the inks if folded, and otherwise the channels.
    std::vector<std::size_t> grid_rows_;
    std::vector<Mapping> direct_;                                // The same, from single samples.
    std::vector<std::pair<std::size_t, std::size_t>> straight_;  // A sample, and the ink that it is.
    std::array<int, kMaxChannels> tops_{};
    std::size_t channels_ = 0;
    std::vector<std::pair<std::size_t, std::size_t>> plates_;  // A sample, and the channel that it adds to.
    std::vector<MergedSpot> merged_;
    std::vector<Mapping> shares_;  // From channels to inks, unless folded.
    std::vector<Finish> finishes_;
    std::optional<InkLimit> limit_;
    bool may_exceed_limit_ = true;
};

}  // namespace pressfeed::rip
