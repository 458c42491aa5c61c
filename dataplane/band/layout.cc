#include "dataplane/band/layout.h"

#include <algorithm>

#include "io/error.h"
#include "io/memory/memory.h"

namespace pressfeed::dataplane {

Rows Rows::part(std::uint32_t skipped, std::uint32_t length) const {
    Rows part{page, first + skipped, length, {}};
    for (std::size_t ink = 0; ink < kMaxInks && !planes[ink].empty(); ++ink) {
        const std::size_t row_bytes = planes[ink].size() / count;
        part.planes[ink] = planes[ink].subspan(skipped * row_bytes, length * row_bytes);
    }
    return part;
}

Layout::Layout(std::vector<Ink> inks, std::vector<PageFormat> pages, std::size_t band_bytes)
    : inks_(std::move(inks)), pages_(std::move(pages)), band_bytes_(band_bytes) {
    if (inks_.size() > kMaxInks) io::fail("a job has at most {} inks", kMaxInks);
    if (pages_.empty()) io::fail("the job has no pages");
    for (std::size_t page = 0; page < pages_.size(); ++page) {
        const std::uint64_t height = pages_[page].height;
        if (height == 0 || row_bytes(page) == 0) io::fail("page {} is empty", page + 1);
        first_bands_.push_back(first_bands_.back() + io::divide_up(height, band_rows(page)));
        largest_band_ = std::max(largest_band_, band_rows(page) * row_bytes(page));
        total_bytes_ += height * row_bytes(page);
    }
}

std::size_t Layout::row_bytes(std::size_t page) const {
    std::size_t bytes = 0;
    for (const Ink& ink : inks_) bytes += row_bytes_of(pages_[page], ink);
    return bytes;
}

std::uint32_t Layout::band_rows(std::size_t page) const {
    const std::size_t fit = band_bytes_ / std::max<std::size_t>(row_bytes(page), 1);
    return std::clamp<std::size_t>(fit, 1, pages_[page].height);
}

BandPlace Layout::place(BandNumber band) const {
    if (band >= band_count()) io::fail("the job has no band {}", band);
    const auto page = static_cast<std::uint32_t>(
        std::upper_bound(first_bands_.begin(), first_bands_.end(), band) - first_bands_.begin() - 1);
    const std::uint32_t full = band_rows(page);
    const std::uint32_t first_row = (band - first_bands_[page]) * full;
    const std::uint32_t rows = std::min(full, pages_[page].height - first_row);
    return {page, first_row, rows, rows * row_bytes(page)};
}

Rows Layout::rows(BandNumber band, const std::uint8_t* data) const {
    const BandPlace at = place(band);
    Rows rows{at.page, at.first_row, at.rows, {}};
    for (std::size_t ink = 0; ink < inks_.size(); ++ink) {
        rows.planes[ink] = {data, at.rows * row_bytes_of(pages_[at.page], inks_[ink])};
        data += rows.planes[ink].size();
    }
    return rows;
}

}  // namespace pressfeed::dataplane
