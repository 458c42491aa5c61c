#include "rip/document/drawn_rows.h"

#include <cstring>

#include "rip/document/geometry.h"
#include "rip/tone.h"

namespace pressfeed::rip::document {
namespace {

using CanvasPointer = std::shared_ptr<Studio::Canvas>;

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
    JointReader(Studio& studio, const std::vector<std::pair<CanvasPointer, StripFormat>>& canvases) {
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

/// Each drawing has three of the spots, and the first has CMYK too.
class SpotReader final : public JointReader {
public:
    static constexpr std::size_t kEach = kSpotsAtOnce - 1;

    SpotReader(Studio& studio, const std::vector<std::pair<CanvasPointer, StripFormat>>& canvases,
               std::size_t spots)
        : JointReader(studio, canvases),
          spots_(spots),
          pixel_bytes_(io::round_up(4 + spots, 4)),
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
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            const std::uint8_t* from = parts_[part].row(y);
            const std::size_t count = std::min(kEach, spots_ - part * kEach);
            for (const Stretch mark : marks_) {
                for (std::size_t x = mark.first; x < mark.end; ++x) {
                    std::uint8_t* pixel = pixels_.data() + x * pixel_bytes_;
                    if (part == 0) std::memcpy(pixel, from + 8 * x, 4);
                    for (std::size_t i = 0; i < count; ++i) pixel[4 + part * kEach + i] = from[8 * x + 4 + i];
                }
            }
        }
    }

    std::size_t spots_;
    std::size_t pixel_bytes_;
    io::Memory pixels_;
};

/// Compares the overlay on paper with the overlay on solid ink.
class OverlayReader final : public JointReader {
public:
    OverlayReader(Studio& studio, const std::vector<std::pair<CanvasPointer, StripFormat>>& canvases,
                  bool overprints_black)
        : JointReader(studio, canvases),
          pixel_bytes_(canvases[0].second.pixel_bytes),
          overprints_black_(overprints_black) {}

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
            find_runs(pixel_bytes_, parts_[0].row(y), parts_[1].row(y), 0, mark, cover_.hidden);
            if (overprints_black_)
                find_runs(pixel_bytes_, parts_[0].row(y), parts_[1].row(y), kAllButBlack, mark,
                          cover_.blackened);
        }
    }

    std::size_t pixel_bytes_;
    bool overprints_black_;
    Cover cover_;
};

}  // namespace

MakeReader draw_layer(Studio& studio, const Input& input, Drawing drawing, Studio::Reading reading) {
    const std::vector<std::string> spots(drawing.spots().begin(), drawing.spots().end());
    if (std::ssize(spots) <= kSpotsAtOnce) {
        return [&studio, canvas = studio.begin(input, drawing, reading), format = StripFormat(drawing)] {
            return std::make_unique<CanvasReader>(studio, canvas, format);
        };
    }
    std::vector<std::pair<CanvasPointer, StripFormat>> canvases;
    for (std::size_t first = 0; first < spots.size(); first += SpotReader::kEach) {
        const std::span some =
            std::span(spots).subspan(first, std::min(SpotReader::kEach, spots.size() - first));
        drawing.mutable_spots()->Assign(some.begin(), some.end());
        canvases.emplace_back(studio.begin(input, drawing, reading), StripFormat(drawing));
    }
    return [&studio, canvases, count = spots.size()] {
        return std::make_unique<SpotReader>(studio, canvases, count);
    };
}

MakeReader draw_overlay(Studio& studio, const Input& input, Drawing drawing, Studio::Reading reading,
                        bool overprints_black) {
    std::vector<std::pair<CanvasPointer, StripFormat>> canvases;
    for (const Drawing::Layer layer : {Drawing::OVERLAY_ON_PAPER, Drawing::OVERLAY_ON_INK}) {
        drawing.set_layer(layer);
        canvases.emplace_back(studio.begin(input, drawing, reading), StripFormat(drawing));
    }
    return [&studio, canvases, overprints_black] {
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
