#include "rip/source/tiff/pieces.h"

#include <algorithm>

#include "io/error.h"

namespace pressfeed::rip {
namespace {

/// Undoes TIFF's horizontal predictor on one row.
template <typename Sample>
void add_up(io::Bytes row, std::size_t per_pixel) {
    const std::span samples(reinterpret_cast<Sample*>(row.data()), row.size() / sizeof(Sample));
    for (std::size_t channel = 0; channel < per_pixel; ++channel) {
        Sample sum = 0;
        for (std::size_t i = channel; i < samples.size(); i += per_pixel) samples[i] = sum += samples[i];
    }
}

}  // namespace

TiffPieces::TiffPieces(const File& file, ImageId id)
    : tiff(file, id),
      size{tiff.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH), tiff.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)},
      piece{size.width, std::min(tiff.tag(TIFFTAG_ROWSPERSTRIP, size.height), size.height)},
      tiled(TIFFIsTiled(tiff.get()) != 0),
      compression(tiff.tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
    if (TIFFIsCODECConfigured(compression) == 0)
        io::fail("TIFF compression {} is not supported", compression);
    if (tiled)
        piece = {tiff.tag<std::uint32_t>(TIFFTAG_TILEWIDTH), tiff.tag<std::uint32_t>(TIFFTAG_TILELENGTH)};
    choose_conversion();
    if (format > SAMPLEFORMAT_VOID) io::fail("a TIFF of complex numbers is not a picture");
    if (bits == 0 || bits > 64) io::fail("a TIFF with {} bits a sample is not supported", bits);
    const bool whole_bytes = !tiled || std::uint64_t{piece.width} * bits % 8 == 0;
    tiff.require(size.width > 0 && size.height > 0 && piece.width > 0 && piece.height > 0 && whole_bytes);

    if (compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE) return;
    const auto predictor = tiff.tag<std::uint16_t>(TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    const bool simple =
        predictor == PREDICTOR_NONE || (predictor == PREDICTOR_HORIZONTAL && (bits == 8 || bits == 16));
    if (simple && !bits_reversed() && !whole_pieces_only) inflater_.emplace(*file);
}

void TiffPieces::choose_conversion() {
    constexpr std::uint16_t kAbsent = 0xffff;
    photometric = tiff.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, kAbsent);
    if (photometric == kAbsent) io::fail("the TIFF does not say what its colours are");
    const bool separate = tiff.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    if (photometric == PHOTOMETRIC_LOGL || photometric == PHOTOMETRIC_LOGLUV) {
        tiff.require(TIFFSetField(tiff.get(), TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_8BIT) == 1);
        photometric = photometric == PHOTOMETRIC_LOGL ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    }
    format = tiff.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    bits = tiff.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
    per_pixel = tiff.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
    planes = separate ? per_pixel : 1;
    whole_pieces_only = compression == COMPRESSION_JBIG;
    if (photometric != PHOTOMETRIC_YCBCR) return;

    photometric = per_pixel == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    if (per_pixel == 1) return;
    if (compression == COMPRESSION_JPEG && !separate) {
        TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        return;
    }
    tiff.require(bits == 8 && per_pixel == 3);
    require_holdable(std::uint64_t{piece.width} * piece.height * 4, "a TIFF's strip");
    rgba_.resize(std::size_t{piece.width} * piece.height);
    planes = 1;
    whole_pieces_only = true;
}

bool TiffPieces::verbatim() const {
    return compression == COMPRESSION_NONE && !whole_pieces_only && !bits_reversed() &&
           (bits <= 8 || TIFFIsByteSwapped(tiff.get()) == 0);
}

void TiffPieces::read(std::uint32_t x, std::uint32_t y, int plane, bool from_top, io::Bytes out) {
    TIFF* handle = tiff.get();
    const std::uint32_t index =
        tiled ? TIFFComputeTile(handle, x, y, 0, plane) : TIFFComputeStrip(handle, y, plane);
    if (!rgba_.empty()) {
        read_as_rgb(x, y, out);
    } else if (inflater_) {
        read_deflated(index, y, from_top, out);
    } else if (tiled) {
        tiff.require(TIFFReadEncodedTile(handle, index, out.data(), std::ssize(out)) == std::ssize(out));
    } else if (compression == COMPRESSION_NONE) {
        read_uncompressed(index, y % piece.height * row_bytes(), out);
    } else if (!from_top) {
        tiff.require(TIFFReadEncodedStrip(handle, index, out.data(), std::ssize(out)) == std::ssize(out));
    } else {
        for (std::size_t at = 0; at < out.size(); at += row_bytes())
            tiff.require(TIFFReadScanline(handle, &out[at], y++, plane) == 1);
    }
}

// libtiff reads a strip only from its start, and one strip may be the whole image.
void TiffPieces::read_uncompressed(std::uint32_t strip, std::uint64_t skipped, io::Bytes out) {
    const std::uint64_t start = TIFFGetStrileOffset(tiff.get(), strip);
    tiff.require(start != 0 && skipped + out.size() <= TIFFGetStrileByteCount(tiff.get(), strip));
    tiff.file().read(start + skipped, out);
    if (bits_reversed()) TIFFReverseBits(out.data(), std::ssize(out));
    to_native_order(out);
}

void TiffPieces::read_deflated(std::uint32_t index, std::uint32_t y, bool from_top, io::Bytes out) {
    const Inflater::Stream stream{TIFFGetStrileOffset(tiff.get(), index),
                                  TIFFGetStrileByteCount(tiff.get(), index), row_bytes() * piece.height};
    if (from_top) {
        const std::size_t end = y + out.size() / row_bytes();
        inflater_->read_part(stream, out, y % piece.height == 0,
                             end % piece.height == 0 || end == size.height);
    } else {
        inflater_->read_whole(stream, out);
    }
    to_native_order(out);
    if (tiff.tag<std::uint16_t>(TIFFTAG_PREDICTOR) != PREDICTOR_HORIZONTAL) return;
    for (std::size_t start = 0; start < out.size(); start += row_bytes())
        (bits == 8 ? add_up<std::uint8_t> : add_up<std::uint16_t>)(out.subspan(start, row_bytes()),
                                                                   per_pixel / planes);
}

// Only libtiff's RGBA reader knows every subsampling of YCbCr, and old-style JPEG.
void TiffPieces::read_as_rgb(std::uint32_t x, std::uint32_t y, io::Bytes out) {
    TIFFRGBAImage image{};
    std::array<char, 1024> reason{};
    if (TIFFRGBAImageBegin(&image, tiff.get(), 1, reason.data()) == 0)
        io::fail("unsupported TIFF: {}", reason.data());
    image.req_orientation = image.orientation;  // Rows as they are stored.
    image.col_offset = static_cast<int>(x);
    image.row_offset = static_cast<int>(y);
    const Size used{std::min(piece.width, size.width - x), std::min(piece.height, size.height - y)};
    const int succeeded = TIFFRGBAImageGet(&image, rgba_.data(), used.width, used.height);
    TIFFRGBAImageEnd(&image);
    tiff.require(succeeded != 0);
    for (std::size_t row = 0; row < used.height; ++row) {
        std::uint8_t* to = &out[row * row_bytes()];
        for (const std::uint32_t pixel : std::span(rgba_).subspan(row * used.width, used.width)) {
            *to++ = TIFFGetR(pixel);
            *to++ = TIFFGetG(pixel);
            *to++ = TIFFGetB(pixel);
        }
    }
}

bool TiffPieces::bits_reversed() const {
    return tiff.tag<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB;
}

void TiffPieces::to_native_order(io::Bytes samples) const {
    if (TIFFIsByteSwapped(tiff.get()) == 0) return;
    const tmsize_t count = std::ssize(samples) * 8 / bits;
    if (bits == 16) TIFFSwabArrayOfShort(reinterpret_cast<std::uint16_t*>(samples.data()), count);
    if (bits == 24) TIFFSwabArrayOfTriples(samples.data(), count);
    if (bits == 32) TIFFSwabArrayOfLong(reinterpret_cast<std::uint32_t*>(samples.data()), count);
    if (bits == 64) TIFFSwabArrayOfLong8(reinterpret_cast<std::uint64_t*>(samples.data()), count);
}

}  // namespace pressfeed::rip
