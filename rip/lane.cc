#include "rip/lane.h"

#include <algorithm>
#include <cstring>

#include "rip/scale/edge_doubler.h"
#include "rip/scale/reducer.h"

namespace pressfeed::rip {
namespace {

// Widening and screening take turns on pieces this long, so that tones and tables stay in the L1 cache.
constexpr std::size_t kPieceChunks = 16;
// The same for a cubic, of all the rows of a group together.
constexpr std::size_t kCubicChunks = 16;
// Two widened rows with more tones than this would not stay in the L2 cache.
constexpr std::size_t kMostWideTones = 100'000;

class CroppedReader final : public RowReader {
public:
    explicit CroppedReader(const Page& page)
        : source_(page.source->reader()),
          top_(page.placement.along.first),
          skipped_(page.placement.across.first * page.source->image().pixel_bytes()) {}

    const std::uint8_t* row(std::uint32_t y) override { return source_->row(top_ + y) + skipped_; }
    void rest() override { source_->rest(); }

private:
    std::unique_ptr<RowReader> source_;
    std::uint32_t top_;
    std::size_t skipped_;
};

std::unique_ptr<RowReader> reader_for(const Page& page) {
    if (page.source->image().drawn) return page.source->reader();
    return reduce(std::make_unique<CroppedReader>(page),
                  {page.placement.across.count, page.placement.along.count}, page.separated,
                  page.source->image(), page.reducing);
}

}  // namespace

Lane::Lane(const Page& page, InkSet inks, bool overlay)
    : page_(page),
      settings_(page.plan->settings()),
      overlay_(overlay),
      by_marks_(overlay || page.skips_blanks),
      cubic_(page.enlarging >= Filter::bicubic),
      printed_(inks & page.separator->used()),
      empty_(inks & ~printed_),
      // A cubic overshoots, so the limit must see every ink again.
      widened_(cubic_ ? page.separator->used() : printed_),
      sheet_width_(page.placement.sheet().width),
      height_(page.enlarging == Filter::edge ? doubled(page.separated.height) : page.separated.height),
      chunks_{{0, io::divide_up(sheet_width_, kChunkPixels)}},
      reader_(reader_for(page)),
      narrow_(separate_rows(*reader_, page.separated, *page.separator, page.chokes, by_marks_)),
      forgets_(page.source->image().drawn ||
               (page.widener.cheap() && widened_.count() * sheet_width_ > kMostWideTones)),
      wide_(cubic_ ? 4 : 2, forgets_ ? InkSet(1) : widened_,
            forgets_ ? kPieceChunks * kChunkPixels : sheet_width_),
      blended_(cubic_ ? 1 : 0, widened_, kCubicChunks * kChunkPixels) {
    if (page.enlarging == Filter::edge)
        narrow_ = double_along_edges(std::move(narrow_), page.separated, widened_, settings_);
}

std::uint32_t Lane::render(std::int64_t y, std::uint32_t most, const Planes& out, const Planes& slot) {
    const Group group = group_at(y, most);
    if (by_marks_) find_chunks(group);
    clear(empty_, out, 0, group.rows);
    if (group.blank || (by_marks_ && !overlay_)) clear(printed_, out, 0, group.rows);
    if (group.blank || chunks_.empty() || printed_.none()) return group.rows;
    cubic_ ? screen_cubic(group, y, out, slot) : screen_linear(group, y, out, slot);
    each_ink(printed_, [&](std::size_t ink) {
        const std::uint32_t border = page_.chokes[ink].along.border;
        for (std::uint32_t i = 0; border > 0 && i < group.rows; ++i) {
            if (page_.placement.along.near_edge(y + i, border)) clear(InkSet().set(ink), out, i, 1);
        }
    });
    return group.rows;
}

const RowReader::Cover* Lane::cover(std::int64_t y) {
    const std::optional<std::uint32_t> row = page_.placement.along.pixel_at(y);
    return row ? reader_->cover(*row) : nullptr;
}

Lane::Group Lane::group_at(std::int64_t y, std::uint32_t most) const {
    const Run& along = page_.placement.along;
    Group group;
    for (; group.rows < std::min<std::size_t>(most, kMaxRowsAtOnce); ++group.rows) {
        const std::optional<std::uint32_t> pixel = along.pixel_at(y + group.rows);
        Between between{};
        if (pixel && by_marks_) between.index = reader_->first_alike(*pixel);
        if (pixel && !by_marks_)
            between = enlarged_position(*pixel, page_.separated.height, along.printed, page_.enlarging);
        if (group.rows > 0 && (group.blank != !pixel || between.index != group.source_row)) break;
        group.blank = !pixel;
        group.source_row = between.index;
        group.weights[group.rows] = between.weight;
    }
    return group;
}

void Lane::find_chunks(const Group& group) {
    chunks_.clear();
    if (group.blank) return;
    page_.placement.across.each_place(*reader_->marks(group.source_row), [&](Stretch place) {
        extend(chunks_, {static_cast<std::uint32_t>(place.first / kChunkPixels),
                         io::divide_up(place.end, kChunkPixels)});
    });
}

void Lane::clear(InkSet inks, const Planes& out, std::uint32_t first, std::uint32_t rows) const {
    each_ink(inks, [&](std::size_t ink) {
        for (std::size_t y = first; y < first + rows; ++y)
            std::memset(out[ink].row(y), 0, packed_bytes(sheet_width_, settings_.inks[ink].bits));
    });
}

Lane::Widening Lane::fetch(std::int64_t row) {
    row = std::clamp<std::int64_t>(row, 0, height_ - 1);
    if (forgets_) return {&narrow_->row(row), &wide_.place(row).inks};
    const InkRows* narrow = nullptr;
    const InkRows& wide = wide_.get(row, [&](const InkRows&) { narrow = &narrow_->row(row); });
    return {narrow, &wide};
}

// Returns the row's piece, or null if there is no row.
const Tone* Lane::widen(const Widening& row, std::size_t ink, std::size_t first, std::size_t count) const {
    if (row.wide == nullptr) return nullptr;
    Tone* piece = forgets_ ? (*row.wide)[0] : (*row.wide)[ink] + first * kChunkPixels;
    if (row.narrow == nullptr) return piece;
    page_.widener.widen((*row.narrow)[ink], full_tone(settings_.inks[ink].bits), first, count, piece);
    return piece;
}

const Tone* Lane::gains(std::size_t ink, std::size_t first) const {
    const Tone* row = page_.gains[ink].as<Tone>();
    return row == nullptr ? nullptr : row + first * kChunkPixels;
}

void Lane::screen_linear(const Group& group, std::uint32_t y, const Planes& out, const Planes& slot) {
    const std::span weights(group.weights.data(), group.rows);
    const Widening above = fetch(group.source_row);
    const Widening below = std::ranges::max(weights) == 0 ? Widening() : fetch(group.source_row + 1);
    for (const Stretch chunks : chunks_) {
        for (std::size_t first = chunks.first; first < chunks.end; first += kPieceChunks) {
            const std::size_t count = std::min(kPieceChunks, chunks.end - first);
            each_ink(printed_, [&](std::size_t ink) {
                page_.screen.apply(ink,
                                   {widen(above, ink, first, count), widen(below, ink, first, count), weights,
                                    y, out[ink], sheet_width_, 0, slot[ink], gains(ink, first)},
                                   first, count);
            });
        }
    }
}

void Lane::screen_cubic(const Group& group, std::uint32_t y, const Planes& out, const Planes& slot) {
    std::array<Widening, 4> taps;
    for (std::size_t i = 0; i < taps.size(); ++i)
        taps[i] = fetch(static_cast<std::int64_t>(group.source_row + i) - 1);
    std::array<CubicWeights, kMaxRowsAtOnce> weights{};
    std::ranges::transform(group.weights, weights.begin(), cubic_weights);
    const InkRows& blended = blended_.place(0).inks;
    const std::size_t step = kCubicChunks / group.rows;
    for (std::size_t first = 0; first < chunks_[0].end; first += step) {
        const std::size_t count = std::min(step, chunks_[0].end - first);
        const std::size_t pixels = count * kChunkPixels;
        each_ink(widened_, [&](std::size_t ink) {
            const auto row = [&](int tap) { return widen(taps[tap], ink, first, count); };
            blend_cubic({row(0), row(1), row(2), row(3)}, {weights.data(), group.rows},
                        full_tone(settings_.inks[ink].bits), pixels, blended[ink]);
        });
        page_.separator->limit().apply(blended, group.rows * pixels);
        each_ink(printed_, [&](std::size_t ink) {
            page_.screen.apply(ink,
                               {blended[ink],
                                nullptr,
                                {group.weights.data(), group.rows},
                                y,
                                out[ink],
                                sheet_width_,
                                pixels,
                                slot[ink],
                                gains(ink, first)},
                               first, count);
        });
    }
}

}  // namespace pressfeed::rip
