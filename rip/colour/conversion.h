#pragma once
#include <functional>

#include "rip/settings.h"
#include "rip/tone.h"

namespace pressfeed::rip {

/// How one kind of source becomes amounts of the profile's channels, by Little CMS and the rules of print.
/// It is exact and slow: the kernels work from samples of it.
class Conversion {
public:
    /// An empty `profile` means sRGB for RGB, the printer's own inks for CMYK, and its black for grey.
    Conversion(ColourSpace space, const ProfileBytes& profile, const Settings& settings);

    [[nodiscard]] std::size_t channel_count() const { return channels_; }

    /// A channel that follows one sample alone, from 0 to 1.
    struct Direct {
        int sample = -1;  // If there is none, the channel is empty.
        Curve curve;
    };
    /// For each channel. Empty if it takes a grid.
    [[nodiscard]] const std::vector<Direct>& direct() const { return direct_; }
    /// For each channel, the amounts at the nodes of a grid, in Grid's order and padded as a row is.
    [[nodiscard]] std::vector<std::vector<Tone>> sample_grid() const;
    [[nodiscard]] std::vector<Tone> convert(const SpotColour& colour) const;

private:
    using Pixel = std::array<std::uint16_t, 4>;

    void convert_grey(const ProfileBytes& profile);
    void run(const std::vector<Pixel>& in,
             const std::function<void(std::size_t, std::size_t, Tone)>& take) const;
    void keep_black_alone(std::vector<std::vector<Tone>>& nodes) const;

    ColourSpace space_;
    const Settings& settings_;
    std::optional<Profile> printer_;
    std::optional<Profile> source_;  // Absent if a device link does the work.
    std::size_t channels_ = 0;
    int black_;
    std::vector<Direct> direct_;
    std::optional<Transform> transform_;
};

/// Where a spot colour goes.
struct SpotRoute {
    enum class Kind { ink, process, omitted, unknown };
    Kind kind;
    int ink = -1;
};
/// By the settings; else to an ink of its name; else into process colour, if the file says how it looks.
SpotRoute route_spot(const Spot& spot, const Settings& settings);

}  // namespace pressfeed::rip
