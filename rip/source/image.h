#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/rotate/turn.h"

namespace pressfeed::rip {

/// In grey and RGB the largest value is paper; in CMYK 0 is. Lab always has 16 bits, with 0x8000 as neutral.
enum class ColourSpace { grey, rgb, lab, cmyk };

constexpr int channels(ColourSpace space) { return std::array{1, 3, 3, 4}[static_cast<int>(space)]; }
constexpr const char* name(ColourSpace space) {
    return std::array{"grey", "RGB", "Lab", "CMYK"}[static_cast<int>(space)];
}

constexpr std::array<const char*, 4> kProcessNames{"Cyan", "Magenta", "Yellow", "Black"};

/// How a solid of a spot colour looks. Each value goes from 0 to 1, as its samples do from least to most.
struct SpotColour {
    ColourSpace space;
    std::array<double, 4> values;
    bool operator==(const SpotColour&) const = default;
};

struct Spot {
    std::string name;
    std::optional<SpotColour> colour;
    bool operator==(const Spot&) const = default;
};

constexpr std::size_t kMaxSpots = 19;
constexpr std::size_t kMaxChannels = 4 + kMaxSpots + 1;

struct Size {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    bool operator==(const Size&) const = default;
};

// Limits for images and for printed pages: 44 m across and 22 km along at 1200 dpi.
constexpr std::uint32_t kMaxWidth = 1 << 21;
constexpr std::uint32_t kMaxHeight = 1 << 30;
/// The most memory that an image may take where its format does not let it stream.
constexpr std::uint64_t kMaxHeldBytes = std::uint64_t{4} << 30;

/// Pixels per inch or, if not `absolute`, per unknown unit, which gives only the pixel's shape.
struct Resolution {
    double x = 1;
    double y = 1;
    bool absolute = false;

    /// Takes a file's values, unless they are nonsense or say less than those already here.
    /// `units_per_inch` is 0 where the file names no unit.
    void offer(double file_x, double file_y, double units_per_inch) {
        if (!(file_x > 0 && file_y > 0 && file_x < 1e9 && file_y < 1e9)) return;
        if (units_per_inch > 0) {
            *this = {file_x * units_per_inch, file_y * units_per_inch, true};
        } else if (!absolute) {
            *this = {file_x, file_y, false};
        }
    }
};

/// For the resolution unit of TIFF and Exif: 2 is the inch and 3 the centimetre.
constexpr double units_per_inch(int unit) {
    if (unit == 2) return 1;
    return unit == 3 ? 2.54 : 0;
}

using ProfileBytes = std::vector<std::uint8_t>;

/// What a pixel holds, interleaved: its colours, flattened onto paper; its spots, where 0 is no ink; and
/// alpha.
struct Pixels {
    ColourSpace space = ColourSpace::rgb;
    ProfileBytes profile;  // Empty if there is none.
    std::vector<Spot> spots;
    bool alpha = false;
    bool deep = false;       // 16 bits a sample, not 8.
    bool as_ink = false;     // Its grey is an amount of black ink.
    bool blackened = false;  // It is to print as if solid black were overprinted on all of it.

    [[nodiscard]] std::size_t alpha_channel() const { return channels(space) + spots.size(); }
    /// More than four are padded to a multiple of four, which is how the kernels take them.
    [[nodiscard]] std::size_t pixel_channels() const {
        const std::size_t used = alpha_channel() + (alpha ? 1 : 0);
        return used <= 4 ? used : (used + 3) / 4 * 4;
    }
    [[nodiscard]] std::size_t pixel_bytes() const { return pixel_channels() * (deep ? 2 : 1); }
    bool operator==(const Pixels&) const = default;
};

/// How an image is stored, as far as the time to decode it goes.
enum class Coding { plain, packed, jpeg, progressive_jpeg, png, interlaced_png };

/// What a file's header says of one image.
struct Image : Pixels {
    Size size;
    Resolution resolution;
    io::Turn orientation;  // What shows it the right way up.
    Coding coding = Coding::plain;
    bool line_art = false;  // One bit a pixel: its edges must stay sharp.
    bool held = false;      // It is turned, and so decoded whole before its first row.
    bool drawn = false;     // At the printer's resolution, and its readers know their marks.
    std::vector<std::string> warnings;

    [[nodiscard]] io::Shape shape() const { return {size.width, size.height, 8 * pixel_bytes()}; }
    [[nodiscard]] std::size_t row_bytes() const { return size.width * pixel_bytes(); }
};

}  // namespace pressfeed::rip
