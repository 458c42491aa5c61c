#include "rip/ink/separated_rows.h"

#include <algorithm>
#include <cmath>

namespace pressfeed::rip {
namespace {

class SeparatedRows final : public ToneRows {
public:
    SeparatedRows(RowReader& source, Size size, const Separator& separator, const Chokes& chokes,
                  bool by_marks)
        : source_(source),
          marked_(by_marks ? kKept : 0),
          size_(size),
          separator_(separator),
          chokes_(chokes),
          separated_(kKept + 2 * furthest(&InkChoke::along), separator.used(), size.width),
          choked_(furthest(&InkChoke::along) + furthest(&InkChoke::across) == 0 ? 0 : kKept, separator.used(),
                  size.width),
          least_(furthest(&InkChoke::along) + furthest(&InkChoke::across) == 0
                     ? 0
                     : size.width + 4 * furthest(&InkChoke::across) + 2 * kChunkPixels) {}

    const InkRows& row(std::uint32_t y) override {
        if (least_.empty()) return separated(y);
        return choked_.get(y, [&](const InkRows& out) {
            for (std::size_t ink = 0; ink < kMaxInks; ++ink) {
                if (out[ink] != nullptr) choke_along(ink, y, out[ink]);
            }
        });
    }

private:
    [[nodiscard]] std::size_t furthest(Choke InkChoke::*axis) const {
        std::size_t reach = 0;
        for (const InkChoke& choke : chokes_) reach = std::max<std::size_t>(reach, (choke.*axis).reach);
        return reach;
    }

    const InkRows& separated(std::uint32_t y) {
        return separated_.get(y, [&](const InkRows& out) {
            if (!marked_.empty()) return separate_marks(y, out);
            separator_.separate(source_.row(y), size_.width, out);
            for (std::size_t ink = 0; ink < kMaxInks; ++ink) {
                if (out[ink] != nullptr && chokes_[ink].across.reach > 0)
                    choke_across(chokes_[ink].across, out[ink]);
                repeat_ends(out[ink], size_.width);
            }
        });
    }

    void separate_marks(std::uint32_t y, const InkRows& out) {
        const Stretches& marks = *source_.marks(y);
        const std::uint8_t* pixels = source_.row(y);
        Stretches& before = marked_[y % kKept];
        InkRows part{};
        for (std::size_t ink = 0; ink < kMaxInks; ++ink) {
            for (std::size_t i = 0; out[ink] != nullptr && i < before.size(); ++i)
                std::fill(out[ink] + before[i].first, out[ink] + before[i].end, 0);
        }
        before = marks;
        for (const Stretch stretch : marks) {
            for (std::size_t ink = 0; ink < kMaxInks; ++ink)
                part[ink] = out[ink] == nullptr ? nullptr : out[ink] + stretch.first;
            separator_.separate(pixels + stretch.first * separator_.pixel_bytes(),
                                stretch.end - stretch.first, part);
        }
    }

    // Each pass doubles the run of tones that a place holds the least of.
    void choke_across(Choke choke, Tone* row) {
        const std::size_t reach = choke.reach;
        std::ranges::fill(least_, kSolid);
        std::copy_n(row, size_.width, &least_[reach]);
        for (std::size_t run = 1; run < 2 * reach + 1;) {
            const std::size_t step = std::min(run, 2 * reach + 1 - run);
            take_smaller(&least_[step], size_.width + 2 * reach, least_.data());
            run += step;
        }
        draw_back(choke, row);
    }

    void choke_along(std::size_t ink, std::uint32_t y, Tone* out) {
        const Choke choke = chokes_[ink].along;
        const std::uint32_t first = y - std::min(y, choke.reach);
        const std::uint32_t last = std::min(y + choke.reach, size_.height - 1);
        for (std::uint32_t near = first; near <= last; ++near) separated(near);  // This too uses least_.
        std::copy_n(separated(y)[ink], size_.width, out);
        if (choke.reach > 0) {
            std::ranges::fill(least_, kSolid);
            for (std::uint32_t near = first; near <= last; ++near)
                take_smaller(separated(near)[ink], size_.width, least_.data());
            draw_back(choke, out);
        }
        repeat_ends(out, size_.width);
    }

    void draw_back(Choke choke, Tone* row) const {
        if (choke.share == 0) return take_smaller(least_.data(), size_.width, row);
        for (std::size_t x = 0; x < size_.width; ++x)
            row[x] = static_cast<Tone>(row[x] - ((row[x] - least_[x]) * choke.share >> 15));
    }

    RowReader& source_;
    std::vector<Stretches> marked_;  // What each of the separated lines holds.
    Size size_;
    const Separator& separator_;
    Chokes chokes_;
    Lines separated_;
    Lines choked_;
    std::vector<Tone> least_;
};

}  // namespace

// Whole source pixels would take far too much from a coarse image. Its edges are ramps a pixel wide once
// enlarged, and lowering the pixel at a ramp's top moves the ramp by that share.
Choke::Choke(double printer_pixels, std::uint32_t source, std::uint32_t printed)
    : border(static_cast<std::uint32_t>(std::ceil(printer_pixels - 1e-6))) {
    const double source_pixels = printer_pixels * source / printed;
    reach = border == 0 ? 0 : std::max(1U, static_cast<std::uint32_t>(std::ceil(source_pixels - 1e-6)));
    if (source_pixels < 0.5 && source < printed) share = static_cast<Tone>(std::ceil(source_pixels * 32768));
}

std::unique_ptr<ToneRows> separate_rows(RowReader& source, Size size, const Separator& separator,
                                        const Chokes& chokes, bool by_marks) {
    return std::make_unique<SeparatedRows>(source, size, separator, chokes, by_marks);
}

}  // namespace pressfeed::rip
