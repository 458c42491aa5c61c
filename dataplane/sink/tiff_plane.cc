#include <algorithm>

#include "dataplane/sink/plane_writer.h"
#include "io/file/tiff_writer.h"

namespace pressfeed::dataplane {
namespace {

class TiffPlane final : public PlaneWriter, private io::TiffWriter::Target {
public:
    TiffPlane(std::unique_ptr<io::OutputFile> file, const PageFormat& page, const Ink& ink,
              Compression compression)
        : file_(std::move(file)),
          // A screened plane is much like noise, which a codec can make larger.
          tiff_(*this, io::needs_bigtiff(packed_bytes_of(page, ink) * page.height *
                                         std::array{1, 2, 2, 2, 4}[static_cast<int>(compression)])),
          inverted_(ink.format.inverted != 0) {
        constexpr std::array kCodecs{COMPRESSION_NONE, COMPRESSION_PACKBITS, COMPRESSION_LZW,
                                     COMPRESSION_ADOBE_DEFLATE, COMPRESSION_CCITTFAX4};
        tiff_.set(TIFFTAG_COMPRESSION, kCodecs[static_cast<int>(compression)]);
        if (compression == Compression::deflate) tiff_.set(TIFFTAG_ZIPQUALITY, 1);
        tiff_.set(TIFFTAG_BITSPERSAMPLE, ink.bits);
        tiff_.set(TIFFTAG_SAMPLESPERPIXEL, 1);
        tiff_.set(TIFFTAG_PHOTOMETRIC, inverted_ ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_MINISWHITE);
        tiff_.set(TIFFTAG_XRESOLUTION, page.x_dpi);
        tiff_.set(TIFFTAG_YRESOLUTION, page.y_dpi);
        tiff_.set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
        tiff_.set(TIFFTAG_PAGENAME, ink.name.data());
        tiff_.set_ink_names({ink.name.data()});
        tiff_.begin_image(page.width, page.height, packed_bytes_of(page, ink));
    }

    void write(ConstBytes rows) override {
        if (!inverted_) return tiff_.append(rows);
        negative_.resize(rows.size());
        std::ranges::transform(rows, negative_.begin(), std::bit_not());
        tiff_.append(negative_);
    }

    void finish() override {
        tiff_.end_image();
        file_->close();
    }

private:
    [[nodiscard]] std::uint64_t size() const override { return file_->size(); }
    void write(std::uint64_t offset, ConstBytes bytes) override { file_->write(offset, bytes); }

    std::unique_ptr<io::OutputFile> file_;
    io::TiffWriter tiff_;
    bool inverted_;
    std::vector<std::uint8_t> negative_;
};

}  // namespace

std::unique_ptr<PlaneWriter> make_tiff_plane(std::unique_ptr<io::OutputFile> file, const PageFormat& page,
                                             const Ink& ink, Compression compression) {
    return std::make_unique<TiffPlane>(std::move(file), page, ink, compression);
}

}  // namespace pressfeed::dataplane
