#pragma once
#include <optional>

#include "rip/source/tiff/file.h"
#include "rip/source/tiff/inflate.h"

namespace pressfeed::rip {

/// A TIFF image is a grid of pieces, which are strips or tiles, for each of its planes. This undoes their
/// compression, and gives samples in this machine's byte order.
class TiffPieces {
public:
    TiffPieces(const File& file, ImageId id);

    /// `out` is a whole tile, or rows of one strip. If `from_top`, a compressed strip is read in parts, in
    /// order; otherwise whole.
    void read(std::uint32_t x, std::uint32_t y, int plane, bool from_top, io::Bytes out);

    [[nodiscard]] std::size_t row_bytes() const {
        return (std::size_t{piece.width} * (per_pixel / planes) * bits + 7) / 8;
    }
    /// Whether the file's bytes are the samples as read() gives them.
    [[nodiscard]] bool verbatim() const;

    [[nodiscard]] bool inflates() const { return inflater_.has_value(); }

    TiffFile tiff;
    Size size;
    Size piece;
    bool tiled;
    std::uint16_t compression;
    // These describe what read() gives, which for YCbCr and LogLuv is not what is stored.
    std::uint16_t photometric = 0;
    std::uint16_t format = 0;
    int bits = 0;
    int per_pixel = 0;
    int planes = 1;
    bool whole_pieces_only = false;

private:
    void choose_conversion();
    void read_uncompressed(std::uint32_t strip, std::uint64_t skipped, io::Bytes out);
    void read_deflated(std::uint32_t index, std::uint32_t y, bool from_top, io::Bytes out);
    void read_as_rgb(std::uint32_t x, std::uint32_t y, io::Bytes out);
    [[nodiscard]] bool bits_reversed() const;
    void to_native_order(io::Bytes samples) const;

    std::optional<Inflater> inflater_;
    std::vector<std::uint32_t> rgba_;
};

}  // namespace pressfeed::rip
