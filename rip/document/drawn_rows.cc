#include "rip/document/drawn_rows.h"

#include <cstring>

#include "rip/document/geometry.h"
#include "rip/tone.h"

namespace pressfeed::rip::document {
namespace {

using CanvasPointer = std::shared_ptr<Studio::Canvas>;
using Canvases = std::vector<std::pair<CanvasPointer, StripFormat>>;

class CanvasReader final : public RowReader {
public:
    CanvasReader(Studio& studio, CanvasPointer canvas, const StripFormat& format)
        : studio_(studio),
          canvas_(std::move(canvas)),
          format_(format),
          pixels_(format.row_bytes + kRowSlackBytes) {
        std::ranges::fill(pixels_.bytes(), format.blank);
    }

    const std::uint8_t* row(std::uint32_t y) override {
        y = first_alike(y);
        if (y == row_) return pixels_.data();
        row_ = kNone;
        for (const Stretch mark : marks_)
            std::memset(pixels_.data() + mark.first * format_.pixel_bytes, format_.blank,
                        (mark.end - mark.first) * format_.pixel_bytes);
        read_row(format_, *strip_, y - top_, pixels_.data(), marks_);
        row_ = y;
        return pixels_.data();
    }

    const Stretches* marks(std::uint32_t y) override {
        row(y);
        return &marks_;
    }

    std::uint32_t first_alike(std::uint32_t y) override {
        if (!strip_ || y - top_ >= format_.rows) {
            strip_ = studio_.strip(*canvas_, y / format_.rows);
            top_ = y - y % format_.rows;
        }
        return top_ + document::first_alike(*strip_, y - top_);
    }

    static constexpr std::uint32_t kNone = ~0U;

private:
    Studio& studio_;
    CanvasPointer canvas_;
    StripFormat format_;
    Strip strip_;
    std::uint32_t top_ = 0;
    std::uint32_t row_ = kNone;
    io::Memory pixels_;
    Stretches marks_;
};

/// Rows that are made of several drawings.
class JointReader : public RowReader {
public:
    JointReader(Studio& studio, const Canvases& canvases) {
        for (const auto& [canvas, format] : canvases) parts_.emplace_back(studio, canvas, format);
    }

    std::uint32_t first_alike(std::uint32_t y) final {
        std::uint32_t first = 0;
        for (CanvasReader& part : parts_) first = std::max(first, part.first_alike(y));
        return first;
    }

    const Stretches* marks(std::uint32_t y) final {
        y = first_alike(y);
        if (y == row_) return &marks_;
        row_ = CanvasReader::kNone;
        before_.swap(marks_);
        marks_.clear();
        for (CanvasReader& part : parts_) {
            unite(marks_, *part.marks(y), spare_);
            marks_.swap(spare_);
        }
        join(y);
        row_ = y;
        return &marks_;
    }

protected:
    virtual void join(std::uint32_t y) = 0;

    std::deque<CanvasReader> parts_;
    Stretches marks_;
    Stretches before_;  // The marks of the row that was joined last.

private:
    Stretches spare_;
    std::uint32_t row_ = CanvasReader::kNone;
};

/// Each drawing has `each` of the spots, and the first has CMYK too. For alpha, the last is the first again,
/// on ink.
class PlaneReader final : public JointReader {
public:
    PlaneReader(Studio& studio, const Canvases& canvases, std::size_t spots, std::size_t each, bool alpha)
        : JointReader(studio, canvases),
          spots_(spots),
          each_(each),
          alpha_(alpha),
          drawn_bytes_(canvases[0].second.pixel_bytes),
          pixel_bytes_(io::round_up(4 + spots + (alpha ? 1 : 0), 4)),
          pixels_(io::round_up(canvases[0].second.width, kChunkPixels) * pixel_bytes_ + kRowSlackBytes) {}

    const std::uint8_t* row(std::uint32_t y) override {
        marks(y);
        return pixels_.data();
    }

private:
    void join(std::uint32_t y) override {
        for (const Stretch mark : before_)
            std::memset(pixels_.data() + mark.first * pixel_bytes_, 0,
                        (mark.end - mark.first) * pixel_bytes_);
        const std::uint8_t* first = parts_.front().row(y);
        const std::uint8_t* last = parts_.back().row(y);
        each_pixel([&](std::size_t at, std::uint8_t* pixel) { std::memcpy(pixel, first + at, 4); });
        for (std::size_t spot = 0; spot < spots_; ++spot) {
            const std::uint8_t* plane = parts_[spot / each_].row(y) + 4 + spot % each_;
            each_pixel([&](std::size_t at, std::uint8_t* pixel) { pixel[4 + spot] = plane[at]; });
        }
        if (!alpha_) return;
        // Of the ink under it, a paint lets as much through as it is transparent.
        each_pixel([&](std::size_t at, std::uint8_t* pixel) {
            int through = 255;
            for (std::size_t i = at; i < at + 4; ++i)
                through = std::min(through, std::max(last[i] - first[i], 0));
            pixel[4 + spots_] = 255 - through;
        });
    }

    template <typename Action>
    void each_pixel(Action action) const {
        for (const Stretch mark : marks_) {
            for (std::size_t x = mark.first; x < mark.end; ++x)
                action(x * drawn_bytes_, pixels_.data() + x * pixel_bytes_);
        }
    }

    std::size_t spots_;
    std::size_t each_;
    bool alpha_;
    std::size_t drawn_bytes_;
    std::size_t pixel_bytes_;
    io::Memory pixels_;
};

/// Compares the overlay on paper with the overlay on solid ink. One of black alone needs only the first.
class OverlayReader final : public JointReader {
public:
    OverlayReader(Studio& studio, const Canvases& canvases, bool overprints_black)
        : JointReader(studio, canvases),
          pixel_bytes_(canvases[0].second.pixel_bytes),
          overprints_black_(overprints_black),
          paper_(canvases[0].second.row_bytes) {}

    const std::uint8_t* row(std::uint32_t y) override { return parts_[0].row(y); }

    const Cover* cover(std::uint32_t y) override {
        marks(y);
        return &cover_;
    }

private:
    void join(std::uint32_t y) override {
        constexpr auto kAllButBlack =
            std::bit_cast<std::uint32_t>(std::array<std::uint8_t, 4>{255, 255, 255, 0});
        cover_.hidden.clear();
        cover_.blackened.clear();
        for (const Stretch mark : marks_) {
            if (parts_.size() == 1) {
                find_runs(1, parts_[0].row(y), paper_.data(), 255, mark,
                          overprints_black_ ? cover_.blackened : cover_.hidden);
                continue;
            }
            find_runs(pixel_bytes_, parts_[0].row(y), parts_[1].row(y), 0, mark, cover_.hidden);
            if (overprints_black_)
                find_runs(pixel_bytes_, parts_[0].row(y), parts_[1].row(y), kAllButBlack, mark,
                          cover_.blackened);
        }
    }

    std::size_t pixel_bytes_;
    bool overprints_black_;
    io::Memory paper_;
    Cover cover_;
};

}  // namespace

MakeReader draw_layer(Studio& studio, const Input& input, Drawing drawing, Studio::Reading reading,
                      bool alpha) {
    const std::vector<std::string> spots(drawing.spots().begin(), drawing.spots().end());
    // With more than fit, one plane takes all those that have none.
    const std::size_t each = std::ssize(spots) <= kSpotsAtOnce ? kSpotsAtOnce : kSpotsAtOnce - 1;
    Canvases canvases;
    const auto begin = [&](std::size_t first) {
        const std::span some = std::span(spots).subspan(first, std::min(each, spots.size() - first));
        drawing.mutable_spots()->Assign(some.begin(), some.end());
        canvases.emplace_back(studio.begin(input, drawing, reading), StripFormat(drawing));
    };
    for (std::size_t first = 0; first == 0 || first < spots.size(); first += each) begin(first);
    drawing.set_on_ink(true);
    if (alpha) begin(0);
    return [&studio, canvases, count = spots.size(), each, alpha]() -> std::unique_ptr<RowReader> {
        if (canvases.size() == 1)
            return std::make_unique<CanvasReader>(studio, canvases[0].first, canvases[0].second);
        return std::make_unique<PlaneReader>(studio, canvases, count, each, alpha);
    };
}

MakeReader draw_overlay(Studio& studio, const Input& input, Drawing drawing, Studio::Reading reading,
                        const Cut& cut) {
    Canvases canvases;
    drawing.set_layer(Drawing::OVERLAY);
    for (const bool on_ink : {false, true}) {
        drawing.set_on_ink(on_ink);
        if (!on_ink || !cut.only_black())
            canvases.emplace_back(studio.begin(input, drawing, reading), StripFormat(drawing));
    }
    return [&studio, canvases, overprints_black = cut.overprints_black()] {
        return std::make_unique<OverlayReader>(studio, canvases, overprints_black);
    };
}

std::vector<Spot> draw_swatches(Studio& studio, const Input& input, Drawing drawing) {
    drawing.set_layer(Drawing::SWATCHES);
    drawing.set_width(drawing.spots_size());
    drawing.set_height(1);
    assign(drawing.mutable_matrix(), Matrix().m);
    CanvasReader reader(studio, studio.begin(input, drawing, {}), StripFormat(drawing));
    const std::uint8_t* cmyk = reader.row(0);
    std::vector<Spot> spots;
    for (const std::string& name : drawing.spots()) {
        spots.push_back(
            {name, SpotColour{ColourSpace::cmyk,
                              {cmyk[0] / 255.0, cmyk[1] / 255.0, cmyk[2] / 255.0, cmyk[3] / 255.0}}});
        cmyk += 4;
    }
    return spots;
}

}  // namespace pressfeed::rip::document
