#pragma once
#include <map>
#include <optional>

#include "rip/colour/profile.h"
#include "rip/ink/curve.h"

namespace pressfeed::rip {

enum class Filter { nearest, bilinear, bicubic, edge };

/// One size of drop. Its code is its place in the ink's list, from 1.
struct Drop {
    double picolitres = 0;  // 0 if the size is not used.
    double cap = 1;         // The largest share of pixels that get it. The largest size has none.
    double overlap = 0;     // The next size begins this share of the cap before the cap is reached.
    bool operator==(const Drop&) const = default;
};

/// A tile of thresholds: lower values get their drops first.
struct ThresholdArray {
    Size size;
    std::vector<std::uint16_t> values;
    bool operator==(const ThresholdArray&) const = default;
};

struct Ink {
    enum class Generate { no, alpha, coverage, flood };

    std::string name;
    int bits = 2;             // 1, 2, 4 or 8
    std::vector<Drop> drops;  // If empty, every size is used, and they are evenly spaced.

    int channel = -1;  // Of the profile, if it is a process ink.
    // A light ink shares its channel with a dark one.
    double strength = 1;  // The dark ink's tone that looks like a solid of this one.
    double peak = 1;      // How much of it there is where the next darker ink begins.
    double fade_end = 1;  // The channel's tone at which it is gone again.

    Generate generate = Generate::no;
    double choke_inches = 0;

    Curve curve;
    double limit = 1;
    bool in_total = true;  // Whether the total limit counts it.

    ThresholdArray screen;     // If empty, our blue noise.
    std::vector<float> gains;  // For each nozzle. Those past the end have 1.
    std::uint32_t offset_across = 0;
    std::uint32_t offset_along = 0;
    std::optional<std::array<double, 3>>
        look;  // For the proof, of an ink that the profile does not know: sRGB.

    /// What a solid of this code lays down, as a share of the ink's own solid.
    [[nodiscard]] double volume(int code) const;
    /// The largest code that is used.
    [[nodiscard]] int solid_code() const;
    /// From the amount that is asked of this ink to the volume that it lays down.
    [[nodiscard]] double calibrated(double amount) const { return amount <= 0 ? 0 : curve(amount) * limit; }
};

/// Heads side by side, whose ends overlap.
struct Heads {
    std::uint32_t nozzles = 0;            // Of each. 0 for one head as wide as any page.
    std::vector<std::uint32_t> overlaps;  // At each joint. The last one holds for all further joints.
};

/// What decides a job's drops, apart from its images and their places.
struct Settings {
    std::vector<Ink> inks;
    ProfileBytes profile;
    ProfileBytes link;  // A device link, for the sources that are in its input's colour space.
    Intent intent = Intent::relative;
    double ink_limit = 3.2;  // In solids, so 3.2 is 320%. At least 1.
    Filter filter = Filter::bilinear;
    bool average_line_art = false;
    /// By folded name: an ink's name, "process" or "omit".
    std::map<std::string, std::string> spots;
    Heads heads;
    double x_dpi = 600;
    double y_dpi = 600;

    /// By folded name, or -1.
    [[nodiscard]] int find_ink(const std::string& name) const;
    /// The profile's channel for cyan, magenta, yellow or black (0 to 3), or -1. Only an N-colour profile
    /// does not say, and then the inks' names do.
    [[nodiscard]] int process_channel(int colour) const;
    [[nodiscard]] bool chokes() const;
    [[nodiscard]] bool generates(Ink::Generate how) const;
    /// The dark ink of the black channel, or -1.
    [[nodiscard]] int black_ink() const;
};

}  // namespace pressfeed::rip
