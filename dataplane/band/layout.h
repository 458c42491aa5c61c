#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "io/file/descriptor.h"

namespace pressfeed::dataplane {

using io::Bytes;
using io::ConstBytes;

/// Counts from zero across all pages of a job.
using BandNumber = std::uint64_t;

constexpr std::size_t kMaxInks = 16;

// These are plain data, because a ring carries them to drivers in other processes.

/// How head electronics want their rows.
struct RowFormat {
    std::uint32_t multiple = 1;    // Rows are padded with no ink to a multiple of this many bytes.
    std::uint32_t word_bytes = 1;  // The first pixel is in the top bits of a little-endian word this long.
    std::uint32_t inverted = 0;
    bool operator==(const RowFormat&) const = default;
};
struct Ink {
    std::array<char, 32> name;  // Ends with a zero.
    std::uint32_t bits;
    std::uint32_t largest_code = 255;  // That can occur.
    RowFormat format{};
};
struct PageFormat {
    std::uint32_t width;
    std::uint32_t height;
    double x_dpi;
    double y_dpi;
};

constexpr std::size_t packed_bytes_of(const PageFormat& page, const Ink& ink) {
    return (std::size_t{page.width} * ink.bits + 7) / 8;
}
constexpr std::size_t row_bytes_of(const PageFormat& page, const Ink& ink) {
    return (packed_bytes_of(page, ink) + ink.format.multiple - 1) / ink.format.multiple * ink.format.multiple;
}

/// Rows of one page. In each plane the rows follow each other without gaps. Plain rows have the first
/// pixel in the top bits and are zero-padded to a byte; those in a ring have their ink's RowFormat.
struct Rows {
    std::uint32_t page = 0;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    std::array<ConstBytes, kMaxInks> planes{};

    /// `length` rows, `skipped` rows down.
    [[nodiscard]] Rows part(std::uint32_t skipped, std::uint32_t length) const;
};

/// Which rows a band holds. A band is the planes of all inks, one after another, and never spans pages.
struct BandPlace {
    std::uint32_t page;
    std::uint32_t first_row;
    std::uint32_t rows;
    std::size_t bytes;
};

/// How a job is cut into bands. Every node works it out alike.
class Layout {
public:
    /// A band is as many rows as fit in `band_bytes`, and at least one.
    Layout(std::vector<Ink> inks, std::vector<PageFormat> pages, std::size_t band_bytes);

    [[nodiscard]] const std::vector<Ink>& inks() const { return inks_; }
    [[nodiscard]] const std::vector<PageFormat>& pages() const { return pages_; }
    [[nodiscard]] std::size_t band_bytes() const { return band_bytes_; }
    [[nodiscard]] BandNumber band_count() const { return first_bands_.back(); }
    /// One past the last page gives the end.
    [[nodiscard]] BandNumber first_band(std::size_t page) const { return first_bands_[page]; }
    [[nodiscard]] std::size_t largest_band() const { return largest_band_; }
    [[nodiscard]] std::uint64_t total_bytes() const { return total_bytes_; }

    /// For all inks together.
    [[nodiscard]] std::size_t row_bytes(std::size_t page) const;

    [[nodiscard]] BandPlace place(BandNumber band) const;
    [[nodiscard]] Rows rows(BandNumber band, const std::uint8_t* data) const;

private:
    [[nodiscard]] std::uint32_t band_rows(std::size_t page) const;

    std::vector<Ink> inks_;
    std::vector<PageFormat> pages_;
    std::size_t band_bytes_;
    std::vector<BandNumber> first_bands_{0};  // For each page, and then the end.
    std::size_t largest_band_ = 0;
    std::uint64_t total_bytes_ = 0;
};

}  // namespace pressfeed::dataplane
