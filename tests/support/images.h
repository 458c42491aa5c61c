#pragma once
#include "rip/source/image.h"
#include "tests/support/files.h"

namespace pressfeed::test {

/// Interleaved 8-bit pixels, and what to say of them in a file.
struct Picture {
    rip::Size size;
    int channels = 3;  // With alpha.
    ByteVector pixels;
    bool alpha = false;
    double dpi = 300;  // 0 leaves it out.
    int orientation = 1;
    ByteVector profile;

    [[nodiscard]] std::size_t row_bytes() const { return std::size_t{size.width} * channels; }
};

Picture noise(rip::Size size, int channels, unsigned seed = 0);
Picture flat(rip::Size size, const ByteVector& pixel);
/// Smooth, so that it survives JPEG.
Picture gradient(rip::Size size, int channels);

struct TiffStyle {
    int compression = 1;
    std::uint32_t strip_rows = 7;
    std::uint32_t tile = 0;
    bool planar = false;
    bool bilevel = false;  // Of a grey picture: 1 bit, 0 is white.
    bool thumbnail = false;
    const char* mode = "w";  // "a" adds a page.
};

// Each returns `path`.
std::string write_tiff(const std::string& path, const Picture& picture, const TiffStyle& style = {});
std::string write_png(const std::string& path, const Picture& picture, bool interlaced = false);
std::string write_jpeg(const std::string& path, const Picture& picture, bool progressive = false);

/// A TIFF of any kind, given as the rows that libtiff would be handed.
struct StoredTiff {
    rip::Size size;
    int photometric = 1;
    int per_pixel = 1;
    int bits = 8;
    ByteVector rows;
    int format = 1;
    int compression = 1;
    int predictor = 1;
    std::vector<std::uint16_t> extras;
    Names ink_names;
    ByteVector photoshop;
    const char* mode = "w";
};
std::string write_tiff(const std::string& path, const StoredTiff& stored, double dpi);

/// A separation that pressfeed wrote, as libtiff reads it.
struct Plane {
    rip::Size size;
    std::uint16_t bits = 0;
    std::uint16_t photometric = 0;
    float x_dpi = 0;
    float y_dpi = 0;
    std::string ink;
    bool big = false;
    ByteVector packed;
};
Plane read_plane(const std::string& path);

}  // namespace pressfeed::test
