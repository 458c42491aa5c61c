#include "rip/source/tiff/rows.h"

#include <algorithm>
#include <cstring>

#include "io/rotate/kernels.h"

namespace pressfeed::rip {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;    // Rows are read in blocks of about this size.
constexpr std::size_t kMaxStripBytes = 16 << 20;  // A larger compressed strip is read row by row.

/// Interleaves one row of `planes.height` planes.
void interleave(io::Shape planes, io::RowsIn in, std::uint8_t* out) {
    if (planes.bits % 8 == 0)
        return io::transpose_block(planes, in,
                                   {out, static_cast<std::ptrdiff_t>(planes.bytes_of(planes.height))});
    std::fill_n(out, planes.bytes_of(planes.width * planes.height), 0);
    for (std::size_t plane = 0; plane < planes.height; ++plane) {
        for (std::size_t from = 0; from < planes.width * planes.bits; ++from) {
            const std::size_t to =
                (from / planes.bits * planes.height + plane) * planes.bits + from % planes.bits;
            out[to / 8] |= (in.row(plane)[from / 8] >> (7 - from % 8) & 1) << (7 - to % 8);
        }
    }
}

}  // namespace

TiffRows::TiffRows(const File& file, ImageId id) {
    const TiffPieces& first = readers_.emplace_back(file, id);
    const std::size_t row_bytes = std::max(shape().row_bytes(), first.row_bytes() * first.planes);
    const bool in_pieces = first.tiled || first.whole_pieces_only || first.compression != COMPRESSION_NONE;
    if (in_pieces && !first.tiled && !first.whole_pieces_only &&
        row_bytes * first.piece.height > kMaxStripBytes) {
        while (std::ssize(readers_) < first.planes) readers_.emplace_back(file, id);
        return;
    }
    const std::size_t unit = in_pieces ? first.piece.height : 1;
    require_holdable(std::min(unit, kMaxHeldBytes) * std::min(row_bytes, kMaxHeldBytes), "a TIFF's strip");
    // Small samples grow to bytes when they are printed.
    block_rows_ = unit * std::max<std::size_t>(
                             1, kBlockBytes / (unit * std::max<std::size_t>(row_bytes, first.size.width)));
}

io::Shape TiffRows::shape() const {
    return {stored().size.width, stored().size.height,
            static_cast<std::size_t>(stored().bits) * stored().per_pixel};
}

void TiffRows::read(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) {
    const std::uint32_t height = stored().piece.height;
    for (std::uint32_t done = 0; done < rows;) {
        const std::uint32_t count = std::min(rows - done, height - (first_row + done) % height);
        read_row_of_pieces(first_row + done, count, out + done * shape().row_bytes());
        done += count;
    }
}

void TiffRows::read_row_of_pieces(std::uint32_t y, std::uint32_t rows, std::uint8_t* out) {
    const TiffPieces& file = stored();
    const io::Shape image = shape();
    const bool from_top = block_rows_ == 0;
    if (!file.tiled && file.planes == 1)
        return readers_[0].read(0, y, 0, from_top, {out, rows * image.row_bytes()});

    const std::size_t plane_bytes = file.row_bytes() * (file.tiled ? file.piece.height : rows);
    scratch_.resize(plane_bytes * file.planes + io::kTurnSlackBytes);
    for (std::uint64_t x = 0; x < image.width; x += file.piece.width) {
        for (int plane = 0; plane < file.planes; ++plane)
            readers_[plane % readers_.size()].read(x, y, plane, from_top,
                                                   {&scratch_[plane * plane_bytes], plane_bytes});
        const std::uint64_t used = std::min<std::uint64_t>(file.piece.width, image.width - x);
        for (std::size_t row = 0; row < rows; ++row) {
            const std::uint8_t* from = &scratch_[row * file.row_bytes()];
            std::uint8_t* to = out + row * image.row_bytes() + image.bytes_of(x);
            if (file.planes == 1) {
                std::memcpy(to, from, image.bytes_of(used));
            } else {
                interleave(
                    {used, static_cast<std::uint64_t>(file.planes), static_cast<std::size_t>(file.bits)},
                    {from, static_cast<std::ptrdiff_t>(plane_bytes)}, to);
            }
        }
    }
}

std::optional<std::uint64_t> TiffRows::plain_offset() const {
    const TiffPieces& file = stored();
    if (!file.verbatim() || file.tiled || file.planes > 1) return std::nullopt;
    TIFF* tiff = file.tiff.get();
    const std::uint64_t start = TIFFGetStrileOffset(tiff, 0);
    const std::uint64_t strip_bytes = file.row_bytes() * file.piece.height;
    for (std::uint64_t at = 0; at < shape().bytes(); at += strip_bytes) {
        if (TIFFGetStrileOffset(tiff, at / strip_bytes) != start + at ||
            TIFFGetStrileByteCount(tiff, at / strip_bytes) < std::min(strip_bytes, shape().bytes() - at))
            return std::nullopt;
    }
    const std::uint64_t size = file.tiff.file().size();
    if (start == 0 || start > size || shape().bytes() > size - start) return std::nullopt;
    return start;
}

std::uint64_t TiffRows::working_bytes() const {
    const TiffPieces& file = stored();
    TIFF* tiff = file.tiff.get();
    const std::uint64_t pieces = file.tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    std::uint64_t largest = 0;
    const bool streams = file.compression == COMPRESSION_NONE || (file.inflates() && block_rows_ == 0);
    for (std::uint32_t i = 0; !streams && i < pieces; ++i)
        largest = std::max(largest, TIFFGetStrileByteCount(tiff, i));
    // A compressed piece is read whole, and is in the page cache too. Some codecs keep it decoded as well.
    const std::uint64_t piece_bytes = file.row_bytes() * file.piece.height;
    std::uint64_t codec = 0;
    if (file.compression == COMPRESSION_WEBP || file.compression == COMPRESSION_LERC) codec = 3 * piece_bytes;
    if (file.compression == COMPRESSION_LZMA || file.compression == COMPRESSION_ZSTD)
        codec = std::min<std::uint64_t>(piece_bytes, 64 << 20);
    const bool scratch = file.tiled || file.planes > 1 || file.whole_pieces_only;
    return (2 * largest + codec + pieces * 2 * sizeof(std::uint64_t)) * readers_.size() +
           (scratch ? file.row_bytes() * file.planes * block_rows_ * 4 / 3 : 0);
}

}  // namespace pressfeed::rip
