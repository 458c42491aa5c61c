#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "io/rotate/turn.h"

namespace pressfeed::rip {

/// The value is the number of channels. In grey and RGB 255 is paper; in CMYK 0 is.
enum class ColourSpace { grey = 1, rgb = 3, cmyk = 4 };

constexpr int channels(ColourSpace space) { return static_cast<int>(space); }
constexpr const char* name(ColourSpace space) {
    if (space == ColourSpace::grey) return "grey";
    return space == ColourSpace::rgb ? "RGB" : "CMYK";
}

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

/// What a file's header says of one image. Its pixels are 8 bits a channel, interleaved, flattened onto
/// paper.
struct Image {
    Size size;
    ColourSpace space = ColourSpace::rgb;
    ProfileBytes profile;  // Empty if there is none.
    Resolution resolution;
    io::Turn orientation;   // What shows it the right way up.
    bool line_art = false;  // One bit a pixel: its edges must stay sharp.
    std::vector<std::string> warnings;

    [[nodiscard]] io::Shape shape() const {
        return {size.width, size.height, std::size_t{8} * channels(space)};
    }
    [[nodiscard]] std::size_t row_bytes() const { return shape().row_bytes(); }
};

}  // namespace pressfeed::rip
