#include "rip/proof/png_writer.h"

#include <png.h>
#include <zlib.h>

#include <cmath>

#include "io/error.h"
#include "io/file/descriptor.h"

namespace pressfeed::rip {
namespace {

struct Writer {
    int fd;
    std::string what;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, this, throw_message, nullptr);
    png_infop info = png_create_info_struct(png);
    ~Writer() { png_destroy_write_struct(&png, &info); }

    [[noreturn]] static void throw_message(png_structp png, const char* text) {
        io::fail("{}: {}", static_cast<Writer*>(png_get_error_ptr(png))->what, text);
    }

    static void write(png_structp png, png_bytep bytes, std::size_t count) {
        const auto& self = *static_cast<Writer*>(png_get_io_ptr(png));
        io::write_all(self.fd, {bytes, count}, self.what);
    }
};

png_uint_32 per_metre(double dpi) { return std::lround(dpi / 0.0254); }

}  // namespace

void write_png(int fd, const std::string& name, Size size, Resolution resolution,
               const std::uint8_t* pixels) {
    Writer writer{fd, name + ": cannot write"};
    png_structp png = writer.png;
    png_set_write_fn(png, &writer, Writer::write, [](png_structp) {});
    png_set_IHDR(png, writer.info, size.width, size.height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_sRGB(png, writer.info, PNG_sRGB_INTENT_RELATIVE);
    png_set_pHYs(png, writer.info, per_metre(resolution.x), per_metre(resolution.y), PNG_RESOLUTION_METER);
    // The default settings would take longer than the print itself.
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_set_compression_buffer_size(png, 256 << 10);
    png_write_info(png, writer.info);
    for (std::size_t y = 0; y < size.height; ++y) png_write_row(png, pixels + y * size.width * 3);
    png_write_end(png, nullptr);
}

}  // namespace pressfeed::rip
