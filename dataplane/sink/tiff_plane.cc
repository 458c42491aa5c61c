#include <tiffio.h>

#include <algorithm>
#include <cstring>

#include "dataplane/sink/plane_writer.h"
#include "io/error.h"

namespace pressfeed::dataplane {
namespace {

// Strips do not follow bands, so the file is the same whatever the band size.
constexpr std::size_t kStripBytes = 1 << 20;

class TiffPlane final : public PlaneWriter {
public:
    TiffPlane(io::Descriptor file, std::string what, const PageFormat& page, const Ink& ink)
        : what_(std::move(what)) {
        const std::size_t row_bytes = row_bytes_of(page, ink);
        const std::uint32_t strip_rows = std::clamp<std::size_t>(kStripBytes / row_bytes, 1, page.height);
        strip_bytes_ = strip_rows * row_bytes;

        TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
        TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, this);
        tiff_.reset(
            TIFFFdOpenExt(file.get(), "", needs_bigtiff(row_bytes * page.height) ? "w8" : "w", options));
        TIFFOpenOptionsFree(options);
        require(tiff_ != nullptr);
        file.release();

        set(TIFFTAG_IMAGEWIDTH, page.width);
        set(TIFFTAG_IMAGELENGTH, page.height);
        set(TIFFTAG_BITSPERSAMPLE, ink.bits);
        set(TIFFTAG_SAMPLESPERPIXEL, 1);
        set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
        set(TIFFTAG_ROWSPERSTRIP, strip_rows);
        set(TIFFTAG_XRESOLUTION, page.x_dpi);
        set(TIFFTAG_YRESOLUTION, page.y_dpi);
        set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
        set(TIFFTAG_PAGENAME, ink.name.data());
        set(TIFFTAG_INKNAMES, static_cast<int>(std::strlen(ink.name.data()) + 1), ink.name.data());
        set(TIFFTAG_SOFTWARE, "pressfeed");
    }

    // TIFFWriteRawStrip appends to a strip, straight from our memory, and does not change the bytes.
    void write(ConstBytes rows) override {
        while (!rows.empty()) {
            const std::size_t bytes = std::min(rows.size(), strip_bytes_ - written_ % strip_bytes_);
            require(TIFFWriteRawStrip(tiff_.get(), written_ / strip_bytes_,
                                      const_cast<std::uint8_t*>(rows.data()),
                                      static_cast<tmsize_t>(bytes)) >= 0);
            written_ += bytes;
            rows = rows.subspan(bytes);
        }
    }

    void finish() override {
        require(TIFFFlush(tiff_.get()) == 1);
        const int file = TIFFFileno(tiff_.get());
        TIFFCleanup(tiff_.release());
        io::Descriptor(file, what_).close(what_);
    }

private:
    // libtiff's text says only "Write error at scanline"; errno has the cause.
    static int note_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* /*format*/,
                          va_list /*values*/) {
        static_cast<TiffPlane*>(self)->error_ = errno;
        return 1;
    }

    template <typename... Values>
    void set(std::uint32_t tag, Values... values) {
        require(TIFFSetField(tiff_.get(), tag, values...) == 1);
    }

    void require(bool succeeded) const {
        if (!succeeded) io::fail_system(what_, error_ != 0 ? error_ : EIO);
    }

    std::string what_;
    std::size_t strip_bytes_;
    std::uint64_t written_ = 0;
    int error_ = 0;
    std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace

std::unique_ptr<PlaneWriter> make_tiff_plane(io::Descriptor file, std::string what, const PageFormat& page,
                                             const Ink& ink) {
    return std::make_unique<TiffPlane>(std::move(file), std::move(what), page, ink);
}

}  // namespace pressfeed::dataplane
