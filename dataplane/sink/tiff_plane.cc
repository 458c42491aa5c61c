#include <cstring>

#include "dataplane/sink/plane_writer.h"
#include "io/file/tiff_writer.h"

namespace pressfeed::dataplane {
namespace {

class TiffPlane final : public PlaneWriter, private io::TiffWriter::Target {
public:
    TiffPlane(std::unique_ptr<io::OutputFile> file, const PageFormat& page, const Ink& ink)
        : file_(std::move(file)), tiff_(*this, io::needs_bigtiff(row_bytes_of(page, ink) * page.height)) {
        tiff_.set(TIFFTAG_BITSPERSAMPLE, ink.bits);
        tiff_.set(TIFFTAG_SAMPLESPERPIXEL, 1);
        tiff_.set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
        tiff_.set(TIFFTAG_XRESOLUTION, page.x_dpi);
        tiff_.set(TIFFTAG_YRESOLUTION, page.y_dpi);
        tiff_.set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
        tiff_.set(TIFFTAG_PAGENAME, ink.name.data());
        tiff_.set(TIFFTAG_INKNAMES, static_cast<int>(std::strlen(ink.name.data()) + 1), ink.name.data());
        tiff_.begin_image(page.width, page.height, row_bytes_of(page, ink));
    }

    void write(ConstBytes rows) override { tiff_.append(rows); }

    void finish() override {
        tiff_.end_image();
        file_->close();
    }

private:
    [[nodiscard]] std::uint64_t size() const override { return file_->size(); }
    void write(std::uint64_t offset, ConstBytes bytes) override { file_->write(offset, bytes); }

    std::unique_ptr<io::OutputFile> file_;
    io::TiffWriter tiff_;
};

}  // namespace

std::unique_ptr<PlaneWriter> make_tiff_plane(std::unique_ptr<io::OutputFile> file, const PageFormat& page,
                                             const Ink& ink) {
    return std::make_unique<TiffPlane>(std::move(file), page, ink);
}

}  // namespace pressfeed::dataplane
