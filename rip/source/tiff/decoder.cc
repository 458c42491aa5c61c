#include <algorithm>

#include "io/error.h"
#include "io/text.h"
#include "rip/source/photoshop.h"
#include "rip/source/samples.h"
#include "rip/source/tiff/rows.h"

namespace pressfeed::rip {
namespace {

/// Works out from a TIFF's tags what each sample of a pixel means.
class Meaning {
public:
    Meaning(const TiffPieces& stored, Image& image) : stored_(stored), tiff_(stored.tiff), image_(image) {
        samples.bits = stored.bits;
        samples.per_pixel = stored.per_pixel;
        if (stored.per_pixel > 64) io::fail("a TIFF with {} channels is not supported", stored.per_pixel);
        if (stored.format == SAMPLEFORMAT_IEEEFP) samples.number = Samples::Number::real;
        if (stored.format == SAMPLEFORMAT_INT) samples.number = Samples::Number::with_sign;

        std::uint16_t count = 0;
        const std::uint16_t* kinds = nullptr;
        TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
        kinds_.assign(kinds, kinds + count);
        const int colours = read_colours();
        if (colours > stored.per_pixel) io::fail("damaged TIFF: too few samples for {}", name(image.space));
        read_extras(colours);
    }

    Samples samples;

private:
    /// Returns how many samples they take.
    int read_colours() {
        switch (stored_.photometric) {
            case PHOTOMETRIC_MINISBLACK:
            case PHOTOMETRIC_MINISWHITE:
                return take(ColourSpace::grey, stored_.photometric == PHOTOMETRIC_MINISWHITE);
            case PHOTOMETRIC_RGB: return take(ColourSpace::rgb);
            case PHOTOMETRIC_PALETTE: return read_palette();
            case PHOTOMETRIC_SEPARATED: return read_inks();
            case PHOTOMETRIC_CIELAB:
            case PHOTOMETRIC_ICCLAB: return read_lab();
            default: io::fail("the TIFF's colour space is not supported: save it as grey, RGB, Lab or CMYK");
        }
    }

    int take(ColourSpace space, bool inverted = false) {
        samples.take_colours(image_.space = space, inverted);
        return channels(space);
    }

    int read_lab() {
        image_.profile.clear();
        if (stored_.per_pixel < 3) return take(ColourSpace::grey);
        if (samples.number == Samples::Number::real && samples.bits == 32) {
            samples.number = Samples::Number::real_lab;
            return take(ColourSpace::lab);
        }
        const bool with_sign = stored_.photometric == PHOTOMETRIC_CIELAB;
        if (samples.number == Samples::Number::real ||
            (samples.bits != 8 && !(samples.bits == 16 && with_sign)))
            io::fail("this kind of Lab TIFF is not supported: save it as CIELab with 8 or 16 bits");
        samples.number = Samples::Number::natural;
        take(ColourSpace::lab);
        if (with_sign) samples.colours[1].flip = samples.colours[2].flip = 0x8000;
        return 3;
    }

    int read_palette() {
        std::array<const std::uint16_t*, 3> maps{};
        tiff_.require(samples.bits <= 16 && samples.number == Samples::Number::natural &&
                      TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, maps.data(), &maps[1], &maps[2]) == 1);
        if (stored_.per_pixel > (8 % samples.bits == 0 ? 2 : 1))
            io::fail("a palette TIFF with so many channels is not supported");
        samples.palette.assign(std::size_t{1} << samples.bits, {0, 0, 0, 255});
        // Some writers store 8-bit values in the 16-bit map; libtiff's own reader makes this test too.
        const bool wide = std::ranges::any_of(maps, [this](const std::uint16_t* map) {
            return *std::max_element(map, map + samples.palette.size()) > 255;
        });
        for (std::size_t i = 0; i < samples.palette.size(); ++i) {
            for (int c = 0; c < 3; ++c) samples.palette[i][c] = maps[c][i] >> (wide ? 8 : 0);
        }
        return 1;
    }

    /// Inks that are not CMYK in order go by their names: the process colours, and spots.
    int read_inks() {
        const std::vector<std::string> names = tiff_.ink_names();
        const int inks = stored_.per_pixel - static_cast<int>(kinds_.size());
        const bool cmyk = tiff_.tag<std::uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK && inks >= 4;
        take(ColourSpace::cmyk);
        if (cmyk && std::ssize(names) <= 4) return 4;
        if (std::ssize(names) < inks || inks < 1)
            io::fail("the TIFF has {} inks that are not CMYK, and does not name them", inks);

        // libtiff marks whatever follows four inks as extra samples of no particular kind.
        const int named = std::min(static_cast<int>(names.size()), stored_.per_pixel);
        std::vector<int> colours;  // For each plate, which process colour it is, or 4.
        colours.reserve(named);
        for (int ink = 0; ink < named; ++ink)
            colours.push_back(
                cmyk && ink < 4
                    ? ink
                    : static_cast<int>(std::ranges::find(kProcessNames, io::folded(names[ink]), io::folded) -
                                       kProcessNames.begin()));
        // With fewer than all four, it is blank paper with a spot for each plate.
        const bool all_four = std::ranges::all_of(
            std::array{0, 1, 2, 3}, [&](int colour) { return std::ranges::count(colours, colour) == 1; });
        if (!all_four) take(ColourSpace::grey);
        if (!all_four) samples.colours[0] = {-1, 0xffff};
        samples.alpha_covers_spots = true;
        for (int ink = 0; ink < named; ++ink) {
            SpotColour solid{ColourSpace::cmyk, {}};
            if (colours[ink] < 4) solid.values[colours[ink]] = 1;
            if (all_four && colours[ink] < 4) {
                samples.colours[colours[ink]].index = ink;
            } else {
                add_spot({names[ink], colours[ink] < 4 ? std::optional(solid) : std::nullopt}, {ink});
            }
        }
        if (!cmyk) image_.profile.clear();  // It is for all the inks, which go to the printer as they are.
        return named;
    }

    void read_extras(int first) {
        const PhotoshopResources photoshop(tiff_.blob(TIFFTAG_PHOTOSHOP));
        if (!image_.resolution.absolute && photoshop.resolution.absolute)
            image_.resolution = photoshop.resolution;
        // Photoshop's list may or may not have an entry for transparency.
        const bool lists_alpha = std::ssize(photoshop.channels) >= stored_.per_pixel - first;
        std::size_t listed = 0;
        for (int index = first; index < stored_.per_pixel; ++index) {
            const std::ptrdiff_t extra = index - stored_.per_pixel + std::ssize(kinds_);
            const int kind = extra >= 0 ? kinds_[extra] : EXTRASAMPLE_UNSPECIFIED;
            if (kind != EXTRASAMPLE_UNSPECIFIED) {
                if (samples.alpha < 0)
                    std::tie(samples.alpha, samples.premultiplied) =
                        std::pair(index, kind == EXTRASAMPLE_ASSOCALPHA);
                if (lists_alpha) ++listed;
            } else if (!samples.palette.empty()) {
                image_.warnings.emplace_back("its extra channel is not marked as alpha and was ignored");
            } else if (listed >= photoshop.channels.size()) {
                add_spot({fmt::format("Extra {}", index - first + 1), std::nullopt}, {index});
            } else if (const PhotoshopResources::Channel& channel = photoshop.channels[listed++];
                       !channel.selection) {
                add_spot(channel.spot, {index, 0xffff});
            }
        }
    }

    void add_spot(Spot spot, Samples::Channel channel) {
        if (image_.spots.size() == kMaxSpots)
            io::fail("an image may have at most {} spot colours", kMaxSpots);
        image_.spots.push_back(std::move(spot));
        samples.spots.push_back(channel);
    }

    const TiffPieces& stored_;
    const TiffFile& tiff_;
    Image& image_;
    std::vector<std::uint16_t> kinds_;  // Of the last samples.
};

class TiffDecoder final : public Decoder {
public:
    TiffDecoder(const File& file, ImageId id) : rows_(file, id), converter_(read_tags(), image) {
        block_rows = rows_.block_rows();
        costly = rows_.stored().compression != COMPRESSION_NONE || rows_.stored().tiled ||
                 rows_.stored().planes > 1;
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        if (!converter_.needed()) return rows_.read(first_row, rows, out);
        const std::size_t stored_bytes = rows_.shape().row_bytes();
        stored_.resize(stored_bytes * rows + Arranger::kSlackBytes);
        rows_.read(first_row, rows, stored_.data());
        for (std::size_t i = 0; i < rows; ++i)
            converter_.convert(&stored_[i * stored_bytes], out + i * image.row_bytes());
    }

private:
    Samples read_tags() {
        const TiffFile& tiff = rows_.stored().tiff;
        image.size = rows_.stored().size;
        if (rows_.stored().compression != COMPRESSION_NONE) image.coding = Coding::packed;
        require_printable(image.size);
        image.orientation = io::Turn::from_orientation(tiff.tag<std::uint16_t>(TIFFTAG_ORIENTATION, 1));
        image.resolution.offer(tiff.tag<float>(TIFFTAG_XRESOLUTION), tiff.tag<float>(TIFFTAG_YRESOLUTION),
                               units_per_inch(tiff.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH)));
        const io::ConstBytes profile = tiff.blob(TIFFTAG_ICCPROFILE);
        image.profile.assign(profile.begin(), profile.end());
        return Meaning(rows_.stored(), image).samples;
    }

    TiffRows rows_;
    SampleConverter converter_;
    std::vector<std::uint8_t> stored_;  // A block before conversion.
};

}  // namespace

std::unique_ptr<Decoder> open_tiff(const File& file, ImageId id) {
    return std::make_unique<TiffDecoder>(file, id);
}

}  // namespace pressfeed::rip
