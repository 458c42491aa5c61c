#include "tests/support/images.h"

#include <png.h>
#include <tiffio.h>

#include <cmath>
#include <cstdio>
// After <cstdio>, which it needs.
#include <jpeglib.h>

#include "io/error.h"

namespace pressfeed::test {
namespace {

/// One plane of a rectangle, or all of them if `plane` is negative. Outside the picture is zero.
ByteVector cut(const Picture& picture, std::size_t left, std::size_t top, rip::Size size, int plane) {
    ByteVector out;
    for (std::size_t y = top; y < top + size.height; ++y) {
        for (std::size_t x = left; x < left + size.width; ++x) {
            for (int c = std::max(plane, 0); c < (plane < 0 ? picture.channels : plane + 1); ++c) {
                const bool inside = x < picture.size.width && y < picture.size.height;
                out.push_back(inside ? picture.pixels[y * picture.row_bytes() + x * picture.channels + c]
                                     : 0);
            }
        }
    }
    return out;
}

void write_tiff_pixels(TIFF* tiff, const Picture& picture, const TiffStyle& style, int plane) {
    const rip::Size size = picture.size;
    for (std::uint32_t y = 0; y < size.height; y += std::max(style.tile, 1U)) {
        for (std::uint32_t x = 0; style.tile > 0 && x < size.width; x += style.tile) {
            TIFFWriteTile(tiff, cut(picture, x, y, {style.tile, style.tile}, plane).data(), x, y, 0,
                          std::max(plane, 0));
        }
        if (style.tile > 0) continue;
        const auto start = picture.pixels.begin() + static_cast<std::ptrdiff_t>(y * picture.row_bytes());
        ByteVector row = plane < 0
                             ? ByteVector(start, start + static_cast<std::ptrdiff_t>(picture.row_bytes()))
                             : cut(picture, 0, y, {size.width, 1}, plane);
        for (std::size_t x = 0; style.bilevel && x < size.width; ++x) {
            const unsigned black = row[x] < 128 ? 1 : 0;
            row[x / 8] = (x % 8 == 0 ? 0 : row[x / 8]) | black << (7 - x % 8);
        }
        TIFFWriteScanline(tiff, row.data(), y, std::max(plane, 0));
    }
}

}  // namespace

Picture noise(rip::Size size, int channels, unsigned seed) {
    return {size, channels, random_bytes(std::size_t{size.width} * size.height * channels, seed)};
}

Picture flat(rip::Size size, const ByteVector& pixel) {
    Picture picture{size, static_cast<int>(pixel.size())};
    picture.pixels.resize(picture.row_bytes() * size.height);
    for (std::size_t i = 0; i < picture.pixels.size(); ++i) picture.pixels[i] = pixel[i % pixel.size()];
    return picture;
}

Picture gradient(rip::Size size, int channels) {
    Picture picture{size, channels};
    for (std::size_t y = 0; y < size.height; ++y) {
        for (std::size_t x = 0; x < size.width; ++x) {
            for (int c = 0; c < channels; ++c)
                picture.pixels.push_back(x * 50 * c / size.width + y * 100 / size.height);
        }
    }
    return picture;
}

std::string write_tiff(const std::string& path, const Picture& picture, const TiffStyle& style) {
    TIFF* tiff = TIFFOpen(path.c_str(), style.mode);
    const int colours = picture.channels - (picture.alpha ? 1 : 0);
    int photometric = style.bilevel ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
    if (colours > 1) photometric = colours == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_SEPARATED;
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, style.thumbnail ? FILETYPE_REDUCEDIMAGE : 0);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, picture.size.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, picture.size.height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, picture.channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, style.bilevel ? 1 : 8);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, style.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, style.compression);
    if (style.compression == COMPRESSION_ADOBE_DEFLATE)
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, picture.orientation);
    const std::uint16_t straight = EXTRASAMPLE_UNASSALPHA;
    if (picture.alpha) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &straight);
    if (picture.dpi > 0) TIFFSetField(tiff, TIFFTAG_XRESOLUTION, picture.dpi);
    if (picture.dpi > 0) TIFFSetField(tiff, TIFFTAG_YRESOLUTION, picture.dpi);
    if (!picture.profile.empty())
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(picture.profile.size()),
                     picture.profile.data());
    if (style.tile > 0) {
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, style.tile);
        TIFFSetField(tiff, TIFFTAG_TILELENGTH, style.tile);
    } else {
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, style.strip_rows);
    }
    for (int plane = style.planar ? 0 : -1; plane < (style.planar ? picture.channels : 0); ++plane)
        write_tiff_pixels(tiff, picture, style, plane);
    TIFFClose(tiff);
    return path;
}

std::string write_tiff(const std::string& path, const StoredTiff& stored, double dpi) {
    TIFFSetErrorHandler(nullptr);  // It complains of alpha beside named inks.
    TIFF* tiff = TIFFOpen(path.c_str(), stored.mode);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, stored.size.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, stored.size.height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, stored.per_pixel);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, stored.bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, stored.format);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, stored.photometric);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, stored.compression);
    if (stored.photometric == PHOTOMETRIC_YCBCR) TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
    if (stored.predictor > 1) TIFFSetField(tiff, TIFFTAG_PREDICTOR, stored.predictor);
    if (dpi > 0) TIFFSetField(tiff, TIFFTAG_XRESOLUTION, dpi);
    if (dpi > 0) TIFFSetField(tiff, TIFFTAG_YRESOLUTION, dpi);
    if (!stored.extras.empty())
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(stored.extras.size()),
                     stored.extras.data());
    if (!stored.photoshop.empty())
        TIFFSetField(tiff, TIFFTAG_PHOTOSHOP, static_cast<std::uint32_t>(stored.photoshop.size()),
                     stored.photoshop.data());
    std::string names;
    for (const std::string& name : stored.ink_names) names.append(name).push_back('\0');
    if (!names.empty()) TIFFSetField(tiff, TIFFTAG_INKSET, INKSET_MULTIINK);
    if (!names.empty()) TIFFSetField(tiff, TIFFTAG_INKNAMES, static_cast<int>(names.size()), names.data());
    ByteVector rows = stored.rows;
    TIFFWriteEncodedStrip(tiff, 0, rows.data(), std::ssize(rows));
    TIFFClose(tiff);
    return path;
}

std::string write_png(const std::string& path, const Picture& picture, bool interlaced) {
    std::FILE* file = std::fopen(path.c_str(), "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_compression_level(png, 1);
    png_set_filter(png, 0, PNG_FILTER_NONE);
    const int type =
        (picture.channels > 2 ? PNG_COLOR_MASK_COLOR : 0) | (picture.alpha ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_IHDR(png, info, picture.size.width, picture.size.height, 8, type, interlaced ? 1 : 0, 0, 0);
    const png_uint_32 per_metre = std::lround(picture.dpi / 0.0254);
    if (per_metre > 0) png_set_pHYs(png, info, per_metre, per_metre, PNG_RESOLUTION_METER);
    if (!picture.profile.empty())
        png_set_iCCP(png, info, "test", 0, picture.profile.data(), picture.profile.size());
    png_write_info(png, info);
    for (int pass = png_set_interlace_handling(png); pass > 0; --pass) {
        for (std::size_t y = 0; y < picture.size.height; ++y)
            png_write_row(png, &picture.pixels[y * picture.row_bytes()]);
    }
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    std::fclose(file);
    return path;
}

std::string write_jpeg(const std::string& path, const Picture& picture, bool progressive) {
    std::FILE* file = std::fopen(path.c_str(), "wb");
    jpeg_compress_struct jpeg{};
    jpeg_error_mgr errors{};
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = picture.size.width;
    jpeg.image_height = picture.size.height;
    jpeg.input_components = picture.channels;
    jpeg.in_color_space = std::array{JCS_GRAYSCALE, JCS_UNKNOWN, JCS_RGB, JCS_CMYK}.at(picture.channels - 1);
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 98, TRUE);
    if (progressive) jpeg_simple_progression(&jpeg);
    if (picture.dpi > 0) {
        jpeg.write_JFIF_header = TRUE;
        jpeg.density_unit = 1;
        jpeg.X_density = jpeg.Y_density = static_cast<UINT16>(picture.dpi);
    }
    jpeg_start_compress(&jpeg, TRUE);
    const ByteVector exif{'E', 'x',  'i', 'f', 0,
                          0,   'I',  'I', 42,  0,
                          8,   0,    0,   0,   1,
                          0,   0x12, 1,   3,   0,
                          1,   0,    0,   0,   static_cast<std::uint8_t>(picture.orientation),
                          0,   0,    0,   0,   0,
                          0,   0};
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, exif.data(), exif.size());
    if (!picture.profile.empty())
        jpeg_write_icc_profile(&jpeg, picture.profile.data(), picture.profile.size());
    for (std::size_t y = 0; y < picture.size.height; ++y) {
        ByteVector row = cut(picture, 0, y, {picture.size.width, 1}, -1);
        for (std::uint8_t& sample : row)
            sample ^= picture.channels == 4 ? 255 : 0;  // As Photoshop stores it.
        JSAMPROW start = row.data();
        jpeg_write_scanlines(&jpeg, &start, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    std::fclose(file);
    return path;
}

Plane read_plane(const std::string& path) {
    TIFF* tiff = TIFFOpen(path.c_str(), "r");
    if (tiff == nullptr) io::fail("{} is not a TIFF", path);
    Plane plane;
    const char* ink = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &plane.size.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &plane.size.height);
    TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &plane.bits);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &plane.photometric);
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &plane.x_dpi);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &plane.y_dpi);
    TIFFGetField(tiff, TIFFTAG_INKNAMES, &ink);
    plane.ink = ink;
    plane.big = TIFFIsBigTIFF(tiff) != 0;
    const std::size_t row_bytes = TIFFScanlineSize(tiff);
    plane.packed.resize(row_bytes * plane.size.height);
    for (std::uint32_t y = 0; y < plane.size.height; ++y)
        TIFFReadScanline(tiff, &plane.packed[y * row_bytes], y);
    TIFFClose(tiff);
    return plane;
}

}  // namespace pressfeed::test
