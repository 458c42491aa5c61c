#include <algorithm>
#include <cstring>
#include <optional>

#include "io/error.h"
#include "io/memory/memory.h"
#include "rip/source/inflate.h"
#include "rip/source/samples.h"
#include "rip/source/tiff_file.h"

namespace pressfeed::rip {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;    // Rows are read in blocks of about this size.
constexpr std::size_t kMaxStripBytes = 16 << 20;  // A larger compressed strip is read row by row.

/// Undoes TIFF's horizontal predictor on one row.
template <typename Sample>
void add_up(io::Bytes row, std::size_t per_pixel) {
    const std::span samples(reinterpret_cast<Sample*>(row.data()), row.size() / sizeof(Sample));
    for (std::size_t channel = 0; channel < per_pixel; ++channel) {
        Sample sum = 0;
        for (std::size_t i = channel; i < samples.size(); i += per_pixel) samples[i] = sum += samples[i];
    }
}

/// The file is a grid of pieces, which are strips or tiles, for each of its planes.
class TiffDecoder final : public Decoder {
public:
    TiffDecoder(const File& file, ImageId id) : tiff_(file, id) {
        image.size = {tiff_.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                      tiff_.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)};
        image.orientation = tiff_.tag<std::uint16_t>(TIFFTAG_ORIENTATION, 1);
        image.resolution.offer(
            tiff_.tag<float>(TIFFTAG_XRESOLUTION), tiff_.tag<float>(TIFFTAG_YRESOLUTION),
            units_per_inch(tiff_.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH)));
        std::uint32_t size = 0;
        const std::uint8_t* profile = nullptr;
        if (TIFFGetField(tiff_.get(), TIFFTAG_ICCPROFILE, &size, &profile) == 1) {
            image.profile.assign(profile, profile + size);
        }
        read_samples();
        read_photometric();
        read_alpha();
        samples_.describe(image);
        choose_blocks();
        const bool deflated =
            compression_ == COMPRESSION_ADOBE_DEFLATE || compression_ == COMPRESSION_DEFLATE;
        if (deflated && !bits_reversed()) inflater_.emplace(*file);
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        const std::size_t stored_bytes = samples_.row_bytes(image.size.width);
        const bool plain = samples_.plain(image.space);
        if (!plain) stored_.resize(stored_bytes * rows);
        std::uint8_t* stored = plain ? out : stored_.data();
        for (std::uint32_t done = 0; done < rows;) {
            const std::uint32_t y = first_row + done;
            const std::uint32_t count = std::min(rows - done, piece_.height - y % piece_.height);
            read_pieces(y, count, stored + done * stored_bytes);
            done += count;
        }
        for (std::size_t i = 0; !plain && i < rows; ++i) {
            samples_.convert(stored + i * stored_bytes, image, out + i * image.row_bytes());
        }
    }

private:
    void read_samples() {
        samples_.bits = tiff_.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
        samples_.per_pixel = tiff_.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
        const auto format = tiff_.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
        if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID) {
            io::fail("a TIFF with floating-point or signed samples is not supported");
        }
        if (tiff_.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE)
            planes_ = samples_.per_pixel;
        if (samples_.bits == 0 || 16 % samples_.bits != 0 || (planes_ > 1 && samples_.bits < 8)) {
            io::fail("a TIFF with {} bits a sample is not supported", samples_.bits);
        }
        compression_ = tiff_.tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
        if (TIFFIsCODECConfigured(compression_) == 0)
            io::fail("TIFF compression {} is not supported", compression_);
    }

    void read_photometric() {
        constexpr std::uint16_t kAbsent = 0xffff;
        const auto photometric = tiff_.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, kAbsent);
        const bool four_inks = tiff_.tag<std::uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK;
        if (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE) {
            image.space = ColourSpace::grey;
            samples_.inverted = photometric == PHOTOMETRIC_MINISWHITE;
        } else if (photometric == PHOTOMETRIC_SEPARATED && four_inks) {
            image.space = ColourSpace::cmyk;
        } else if (photometric == PHOTOMETRIC_PALETTE) {
            read_palette();
        } else if (photometric == PHOTOMETRIC_YCBCR && compression_ == COMPRESSION_JPEG && planes_ == 1) {
            TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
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

    void choose_blocks() {
        tiled_ = TIFFIsTiled(tiff_.get()) != 0;
        if (tiled_) {
            piece_ = {tiff_.tag<std::uint32_t>(TIFFTAG_TILEWIDTH),
                      tiff_.tag<std::uint32_t>(TIFFTAG_TILELENGTH)};
        } else {
            const std::uint32_t strip = tiff_.tag(TIFFTAG_ROWSPERSTRIP, image.size.height);
            piece_ = {image.size.width, std::min(strip, image.size.height)};
        }
        const bool whole_bytes = !tiled_ || std::uint64_t{piece_.width} * samples_.bits % 8 == 0;
        tiff_.require(piece_.width > 0 && piece_.height > 0 && whole_bytes);

        const std::size_t row_bytes =
            std::max(samples_.row_bytes(std::max(image.size.width, piece_.width)), image.row_bytes());
        const bool compressed = compression_ != COMPRESSION_NONE;
        if (!tiled_ && compressed && planes_ == 1 && row_bytes * piece_.height > kMaxStripBytes) return;
        const std::size_t unit = tiled_ || compressed ? piece_.height : 1;
        require_holdable(std::min(unit, kMaxHeldBytes) * std::min(row_bytes, kMaxHeldBytes),
                         "a TIFF's strip");
        block_rows = unit * std::max<std::size_t>(1, kBlockBytes / (unit * row_bytes));
    }

    /// Reads rows that lie within one row of pieces, with the planes interleaved.
    void read_pieces(std::uint32_t y, std::uint32_t rows, std::uint8_t* out) {
        if (!tiled_ && planes_ == 1) return read_piece(0, y, rows, 0, out);

        const std::size_t out_bytes = samples_.row_bytes(image.size.width);
        const std::size_t piece_bytes = samples_.row_bytes(piece_.width) / planes_;
        scratch_.resize(piece_bytes * (tiled_ ? piece_.height : rows));
        for (std::uint32_t x = 0; x < image.size.width; x += piece_.width) {
            const std::size_t start = samples_.row_bytes(x);
            const std::size_t used = std::min(piece_bytes, (out_bytes - start) / planes_);
            for (int plane = 0; plane < planes_; ++plane) {
                read_piece(x, y, rows, plane, scratch_.data());
                for (std::size_t row = 0; row < rows; ++row) {
                    place({&scratch_[row * piece_bytes], used}, plane, out + row * out_bytes + start);
                }
            }
        }
    }

    void place(io::ConstBytes from, std::size_t plane, std::uint8_t* to) const {
        const std::size_t planes = planes_;
        if (planes == 1) {
            std::ranges::copy(from, to);
        } else if (samples_.bits == 8) {
            for (std::size_t i = 0; i < from.size(); ++i) to[i * planes + plane] = from[i];
        } else {
            for (std::size_t i = 0; i < from.size(); i += 2)
                std::memcpy(to + i * planes + 2 * plane, &from[i], 2);
        }
    }

    void read_piece(std::uint32_t x, std::uint32_t y, std::uint32_t rows, int plane, std::uint8_t* out) {
        TIFF* tiff = tiff_.get();
        const std::size_t row_bytes = samples_.row_bytes(piece_.width) / planes_;
        const std::uint32_t piece =
            tiled_ ? TIFFComputeTile(tiff, x, y, 0, plane) : TIFFComputeStrip(tiff, y, plane);
        const auto bytes = static_cast<tmsize_t>(row_bytes * (tiled_ ? piece_.height : rows));
        if (inflater_) {
            read_deflated(piece, y, row_bytes, {out, static_cast<std::size_t>(bytes)});
        } else if (tiled_) {
            tiff_.require(TIFFReadEncodedTile(tiff, piece, out, bytes) == bytes);
        } else if (compression_ == COMPRESSION_NONE) {
            read_uncompressed(piece, y % piece_.height * row_bytes, {out, row_bytes * rows});
        } else if (block_rows > 0) {
            tiff_.require(TIFFReadEncodedStrip(tiff, piece, out, bytes) == bytes);
        } else {
            for (std::uint32_t i = 0; i < rows; ++i) {
                tiff_.require(TIFFReadScanline(tiff, out + i * row_bytes, y + i) == 1);
            }
        }
    }

    // libtiff reads a strip only from its start, and one strip may be the whole image.
    void read_uncompressed(std::uint32_t strip, std::uint64_t skipped, io::Bytes out) {
        TIFF* tiff = tiff_.get();
        const std::uint64_t start = TIFFGetStrileOffset(tiff, strip);
        tiff_.require(start != 0 && skipped + out.size() <= TIFFGetStrileByteCount(tiff, strip));
        tiff_.file().read(start + skipped, out);
        if (bits_reversed()) TIFFReverseBits(out.data(), std::ssize(out));
        to_native_order(out);
    }

    void read_deflated(std::uint32_t piece, std::uint32_t y, std::size_t row_bytes, io::Bytes out) {
        TIFF* tiff = tiff_.get();
        const Inflater::Stream stream{TIFFGetStrileOffset(tiff, piece), TIFFGetStrileByteCount(tiff, piece),
                                      row_bytes * piece_.height};
        if (block_rows > 0) {
            inflater_->read_whole(stream, out);
        } else {
            const std::size_t end = y + out.size() / row_bytes;
            inflater_->read_part(stream, out, y % piece_.height == 0,
                                 end % piece_.height == 0 || end == image.size.height);
        }
        to_native_order(out);
        if (tiff_.tag<std::uint16_t>(TIFFTAG_PREDICTOR) != PREDICTOR_HORIZONTAL) return;
        tiff_.require(samples_.bits >= 8);
        for (std::size_t start = 0; start < out.size(); start += row_bytes) {
            (samples_.bits == 8 ? add_up<std::uint8_t> : add_up<std::uint16_t>)(out.subspan(start, row_bytes),
                                                                                samples_.per_pixel / planes_);
        }
    }

    [[nodiscard]] bool bits_reversed() const {
        return tiff_.tag<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB;
    }

    void to_native_order(io::Bytes samples) const {
        if (samples_.bits != 16 || TIFFIsByteSwapped(tiff_.get()) == 0) return;
        TIFFSwabArrayOfShort(reinterpret_cast<std::uint16_t*>(samples.data()), std::ssize(samples) / 2);
    }

    TiffFile tiff_;
    std::optional<Inflater> inflater_;
    Samples samples_;
    std::uint16_t compression_ = COMPRESSION_NONE;
    int planes_ = 1;
    bool tiled_ = false;
    Size piece_;
    std::vector<std::uint8_t> scratch_;  // One plane of one piece.
    std::vector<std::uint8_t> stored_;   // A block before conversion.
};

}  // namespace

std::unique_ptr<Decoder> open_tiff(const File& file, ImageId id) {
    return std::make_unique<TiffDecoder>(file, id);
}

}  // namespace pressfeed::rip
