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
    TiffPlane(std::unique_ptr<io::OutputFile> file, const PageFormat& page, const Ink& ink)
        : file_(std::move(file)) {
        const std::size_t row_bytes = row_bytes_of(page, ink);
        const std::uint32_t strip_rows = std::clamp<std::size_t>(kStripBytes / row_bytes, 1, page.height);
        strip_bytes_ = strip_rows * row_bytes;

        TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
        TIFFOpenOptionsSetErrorHandlerExtR(
            options, [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
        tiff_.reset(TIFFClientOpenExt(
            "", needs_bigtiff(row_bytes * page.height) ? "w8" : "w", this,
            [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, on_write, on_seek,
            [](thandle_t) { return 0; }, [](thandle_t handle) { return self(handle).file_->size(); }, nullptr,
            nullptr, options));
        TIFFOpenOptionsFree(options);
        require(tiff_ != nullptr);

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
        tiff_.reset();
        file_->close();
    }

private:
    static TiffPlane& self(thandle_t handle) { return *static_cast<TiffPlane*>(handle); }

    static tmsize_t on_write(thandle_t handle, void* bytes, tmsize_t count) {
        TiffPlane& plane = self(handle);
        try {
            plane.file_->write(plane.offset_,
                               {static_cast<std::uint8_t*>(bytes), static_cast<std::size_t>(count)});
            plane.offset_ += count;
            return count;
        } catch (const std::exception&) {
            plane.failure_ = std::current_exception();
            return -1;
        }
    }

    static toff_t on_seek(thandle_t handle, toff_t offset, int whence) {
        TiffPlane& plane = self(handle);
        return plane.offset_ = offset + (whence == SEEK_END   ? plane.file_->size()
                                         : whence == SEEK_CUR ? plane.offset_
                                                              : 0);
    }

    template <typename... Values>
    void set(std::uint32_t tag, Values... values) {
        require(TIFFSetField(tiff_.get(), tag, values...) == 1);
    }

    void require(bool succeeded) const {
        if (failure_) std::rethrow_exception(failure_);
        if (!succeeded) io::fail("libtiff refused to write a separation");
    }

    std::unique_ptr<io::OutputFile> file_;
    std::uint64_t offset_ = 0;
    std::size_t strip_bytes_;
    std::uint64_t written_ = 0;
    std::exception_ptr failure_;
    std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace

std::unique_ptr<PlaneWriter> make_tiff_plane(std::unique_ptr<io::OutputFile> file, const PageFormat& page,
                                             const Ink& ink) {
    return std::make_unique<TiffPlane>(std::move(file), page, ink);
}

}  // namespace pressfeed::dataplane
