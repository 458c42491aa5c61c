#include "rip/ink/separated_rows.h"

#include <algorithm>

namespace pressfeed::rip {
namespace {

/// A choked ink takes the least tone within reach, and outside the image there is none.
class SeparatedRows final : public ToneRows {
public:
    SeparatedRows(RowReader& source, Size size, const Separator& separator, const Chokes& chokes)
        : source_(source),
          size_(size),
          separator_(separator),
          chokes_(chokes),
          reach_(std::ranges::max_element(chokes, {}, &Size::height)->height),
          separated_(kKept + 2 * reach_, separator.used(), size.width),
          choked_(choked_inks().none() ? 0 : kKept, separator.used(), size.width),
          spread_(choked_inks().none()
                      ? 0
                      : size.width + 4 * std::ranges::max_element(chokes, {}, &Size::width)->width +
                            2 * kChunkPixels) {}

    const InkRows& row(std::uint32_t y) override {
        if (spread_.empty()) return separated(y);
        return choked_.get(y, [&](const InkRows& out) {
            for (std::size_t ink = 0; ink < kMaxInks; ++ink) {
                if (out[ink] != nullptr) choke_along(ink, y, out[ink]);
            }
        });
    }

private:
    [[nodiscard]] InkSet choked_inks() const {
        InkSet inks;
        for (std::size_t ink = 0; ink < kMaxInks; ++ink) inks[ink] = chokes_[ink] != Size();
        return inks & separator_.used();
    }

    const InkRows& separated(std::uint32_t y) {
        return separated_.get(y, [&](const InkRows& out) {
            separator_.separate(source_.row(y), size_.width, out);
            for (std::size_t ink = 0; ink < kMaxInks; ++ink) {
                if (out[ink] != nullptr && chokes_[ink].width > 0) choke_across(chokes_[ink].width, out[ink]);
                repeat_ends(out[ink], size_.width);
            }
        });
    }

    // Each pass doubles the run of tones that a place holds the least of.
    void choke_across(std::size_t reach, Tone* row) {
        std::ranges::fill(spread_, 0);
        std::copy_n(row, size_.width, &spread_[reach]);
        for (std::size_t run = 1; run < 2 * reach + 1;) {
            const std::size_t step = std::min(run, 2 * reach + 1 - run);
            take_smaller(&spread_[step], size_.width + 2 * reach, spread_.data());
            run += step;
        }
        std::copy_n(spread_.begin(), size_.width, row);
    }

    void choke_along(std::size_t ink, std::uint32_t y, Tone* out) {
        const std::uint32_t reach = chokes_[ink].height;
        const bool inside = y >= reach && y + reach < size_.height;
        std::fill_n(out, size_.width, inside ? kSolid : 0);
        for (std::uint32_t near = y - reach; inside && near <= y + reach; ++near)
            take_smaller(separated(near)[ink], size_.width, out);
        repeat_ends(out, size_.width);
    }

    RowReader& source_;
    Size size_;
    const Separator& separator_;
    Chokes chokes_;
    std::uint32_t reach_;
    Lines separated_;
    Lines choked_;
    std::vector<Tone> spread_;
};

}  // namespace

std::unique_ptr<ToneRows> separate_rows(RowReader& source, Size size, const Separator& separator,
                                        const Chokes& chokes) {
    return std::make_unique<SeparatedRows>(source, size, separator, chokes);
}

}  // namespace pressfeed::rip
