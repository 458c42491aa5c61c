#pragma once
#include <deque>

#include "io/rotate/turn.h"
#include "rip/source/tiff/pieces.h"

namespace pressfeed::rip {

/// One TIFF image as rows of interleaved samples, whatever its strips, tiles and planes.
class TiffRows {
public:
    TiffRows(const File& file, ImageId id);

    [[nodiscard]] const TiffPieces& stored() const { return readers_.front(); }
    [[nodiscard]] io::Shape shape() const;
    /// As in Decoder.
    [[nodiscard]] std::uint32_t block_rows() const { return block_rows_; }
    void read(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out);

    /// Where the rows are, if they lie in the file just as read() gives them.
    [[nodiscard]] std::optional<std::uint64_t> plain_offset() const;
    /// About what read() allocates.
    [[nodiscard]] std::uint64_t working_bytes() const;

private:
    void read_row_of_pieces(std::uint32_t y, std::uint32_t rows, std::uint8_t* out);

    std::deque<TiffPieces> readers_;  // One, or one for each plane if strips are read in parts.
    std::uint32_t block_rows_ = 0;
    std::vector<std::uint8_t> scratch_;  // Every plane of one piece.
};

}  // namespace pressfeed::rip
