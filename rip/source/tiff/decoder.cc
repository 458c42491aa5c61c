#include <algorithm>

#include "io/error.h"
#include "rip/source/samples.h"
#include "rip/source/tiff/rows.h"

namespace pressfeed::rip {
namespace {

class TiffDecoder final : public Decoder {
public:
    TiffDecoder(const File& file, ImageId id) : rows_(file, id), tiff_(rows_.stored().tiff) {
        image.size = rows_.stored().size;
        image.orientation = io::Turn::from_orientation(tiff_.tag<std::uint16_t>(TIFFTAG_ORIENTATION, 1));
        image.resolution.offer(
            tiff_.tag<float>(TIFFTAG_XRESOLUTION), tiff_.tag<float>(TIFFTAG_YRESOLUTION),
            units_per_inch(tiff_.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH)));
        const io::ConstBytes profile = tiff_.blob(TIFFTAG_ICCPROFILE);
        image.profile.assign(profile.begin(), profile.end());
        read_samples();
        read_photometric();
        read_alpha();
        samples_.describe(image);
        block_rows = rows_.block_rows();
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        if (samples_.plain(image.space)) return rows_.read(first_row, rows, out);
        const std::size_t stored_bytes = rows_.shape().row_bytes();
        stored_.resize(stored_bytes * rows);
        rows_.read(first_row, rows, stored_.data());
        for (std::size_t i = 0; i < rows; ++i)
            samples_.convert(&stored_[i * stored_bytes], image, out + i * image.row_bytes());
    }

private:
    void read_samples() {
        samples_.bits = rows_.stored().bits;
        samples_.per_pixel = rows_.stored().per_pixel;
        const auto format = rows_.stored().format;
        if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID) {
            io::fail("a TIFF with floating-point or signed samples is not supported");
        }
        if (16 % samples_.bits != 0) io::fail("a TIFF with {} bits a sample is not supported", samples_.bits);
    }

    void read_photometric() {
        const std::uint16_t photometric = rows_.stored().photometric;
        const bool four_inks = tiff_.tag<std::uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK;
        if (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE) {
            image.space = ColourSpace::grey;
            samples_.inverted = photometric == PHOTOMETRIC_MINISWHITE;
        } else if (photometric == PHOTOMETRIC_SEPARATED && four_inks) {
            image.space = ColourSpace::cmyk;
        } else if (photometric == PHOTOMETRIC_PALETTE) {
            read_palette();
        } else if (photometric != PHOTOMETRIC_RGB) {
            io::fail("the TIFF's colour space is not supported: save it as grey, RGB or CMYK");
        }
    }

    void read_palette() {
        std::array<const std::uint16_t*, 3> maps{};
        tiff_.require(TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, maps.data(), &maps[1], &maps[2]) == 1);
        samples_.palette.assign(std::size_t{1} << samples_.bits, {0, 0, 0, 255});
        // Some writers store 8-bit values in the 16-bit map; libtiff's own reader makes this test too.
        const bool wide = std::ranges::any_of(maps, [this](const std::uint16_t* map) {
            return *std::max_element(map, map + samples_.palette.size()) > 255;
        });
        for (std::size_t i = 0; i < samples_.palette.size(); ++i) {
            for (int c = 0; c < 3; ++c) samples_.palette[i][c] = maps[c][i] >> (wide ? 8 : 0);
        }
    }

    void read_alpha() {
        const int extra = samples_.per_pixel - (samples_.palette.empty() ? channels(image.space) : 1);
        if (extra == 0) return;
        if (extra < 0) io::fail("damaged TIFF: too few samples for {}", name(image.space));
        std::uint16_t count = 0;
        const std::uint16_t* kinds = nullptr;
        TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
        if (extra > 1 || count != 1 || kinds[0] == EXTRASAMPLE_UNSPECIFIED) {
            io::fail("a TIFF with spot colours or other extra channels is not supported");
        }
        samples_.premultiplied = kinds[0] == EXTRASAMPLE_ASSOCALPHA;
    }

    TiffRows rows_;
    const TiffFile& tiff_;
    Samples samples_;
    std::vector<std::uint8_t> stored_;  // A block before conversion.
};

}  // namespace

std::unique_ptr<Decoder> open_tiff(const File& file, ImageId id) {
    return std::make_unique<TiffDecoder>(file, id);
}

}  // namespace pressfeed::rip
