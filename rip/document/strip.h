#pragma once
#include "io/file/descriptor.h"
#include "rip/document/document.pb.h"
#include "rip/source/stretches.h"

namespace pressfeed::rip::document {

// A drawing travels as strips of rows. Nearly all of a page is blank, flat or of two colours for 256 pixels
// at a time, so a strip holds only the chunks that are not blank, each as one colour, as two and a mask, or
// whole. A row that repeats the one above takes no room.

// Ghostscript's coordinates have 23 bits, and a strip must fit the shared memory.
constexpr std::uint32_t kMaxDrawnWidth = 1 << 19;
constexpr std::uint32_t kMaxDrawnHeight = 1 << 22;
/// Ghostscript hands over pixels of at most eight bytes.
constexpr int kSpotsAtOnce = 4;

struct StripFormat {
    explicit StripFormat(const Drawing& drawing);

    [[nodiscard]] std::uint32_t rows_of(std::uint32_t strip) const {
        return std::min(rows, height - strip * rows);
    }
    /// The most that a strip can take.
    [[nodiscard]] std::size_t largest() const { return rows * (row_bytes + row_bytes / 32 + 16); }

    std::uint32_t width;
    std::uint32_t height;
    std::size_t pixel_bytes;  // K, CMYK, or CMYK and four spots.
    std::size_t row_bytes;    // Of whole chunks.
    std::uint8_t blank;       // Every byte of a pixel that nothing was painted on.
    std::uint32_t rows;       // Of a strip. They are also Ghostscript's bands, which can decide a pixel.
    std::uint32_t strips;
};

class StripWriter {
public:
    StripWriter(const StripFormat& format, std::uint32_t strip, std::uint8_t* out);

    /// Takes a row of whole chunks, whose padding it may change. Here a pixel of one byte is grey: 0 is
    /// black.
    void add_pixels(std::uint8_t* row);
    /// The first pixel is in the top bit, and 1 is black.
    void add_bits(const std::uint8_t* row);
    void add_blank() { end_row(next_); }

    [[nodiscard]] std::uint32_t rows() const { return rows_; }
    [[nodiscard]] std::size_t size() const { return next_ - out_; }

private:
    void end_row(std::uint8_t* end);

    StripFormat format_;
    std::uint8_t* out_;
    std::uint8_t* next_;
    std::uint32_t rows_ = 0;
};

// A strip comes from a process that reads strangers' files, so these throw if it is malformed.

/// The first of the run of equal rows that `row` is in.
std::uint32_t first_alike(io::ConstBytes strip, std::uint32_t row);
/// Writes the chunks that are not blank, and says which they are.
void read_row(const StripFormat& format, io::ConstBytes strip, std::uint32_t row, std::uint8_t* out,
              Stretches& marks);

/// Adds the runs within `where` in which a pixel of `a`, exclusive-or that of `b`, is `difference`.
void find_runs(std::size_t pixel_bytes, const std::uint8_t* a, const std::uint8_t* b,
               std::uint32_t difference, Stretch where, Stretches& runs);

}  // namespace pressfeed::rip::document
