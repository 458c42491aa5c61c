#include "rip/renderer.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "rip/scale/edge_doubler.h"
#include "rip/scale/reducer.h"

namespace pressfeed::rip {
namespace {

// Widening and screening take turns on pieces this long, so that tones and tables stay in the L1 cache.
constexpr std::size_t kPieceChunks = 16;
// More rows than this at once would push their thresholds out of it.
constexpr std::size_t kMaxRowsAtOnce = 8;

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

/// Rests a reader however the band ends: other threads may be waiting for it to move on.
struct Resting {
    RowReader& reader;
    ~Resting() { reader.rest(); }
};

void clear(io::RowsOut rows, std::size_t count, std::size_t bytes) {
    for (std::size_t y = 0; y < count; ++y) std::memset(rows.row(y), 0, bytes);
}

}  // namespace

/// The inks that have the same offset along the web, and so print the same row of the sheet at once.
class Renderer::Lane {
public:
    Lane(const Page& page, InkSet inks, std::uint32_t offset)
        : page_(page),
          settings_(page.plan->settings()),
          offset_(offset),
          cubic_(page.enlarging >= Filter::bicubic),
          // A cubic overshoots, so the limit must see every ink again.
          widened_(cubic_ ? page.separator->used() : inks),
          printed_(inks),
          sheet_width_(page.placement.sheet().width),
          chunks_(io::divide_up(sheet_width_, kChunkPixels)),
          height_(page.enlarging == Filter::edge ? doubled(page.separated.height) : page.separated.height),
          reader_(reduce(std::make_unique<CroppedReader>(page),
                         {page.placement.across.count, page.placement.along.count}, page.separated,
                         page.source->image(), page.reducing)),
          narrow_(separate_rows(*reader_, page.separated, *page.separator, page.chokes)),
          forgets_(page.widener.cheap() && widened_.count() * sheet_width_ > kMostWideTones),
          wide_(cubic_ ? 4 : 2, forgets_ ? InkSet(1) : widened_,
                forgets_ ? kPieceChunks * kChunkPixels : sheet_width_),
          blended_(cubic_ ? 1 : 0, widened_, kCubicChunks * kChunkPixels),
          sheet_rows_(page.heads.plain()
                          ? 1
                          : settings_.inks.size() * kMaxRowsAtOnce * sheet_stride() + io::kCacheLine) {
        if (page.enlarging == Filter::edge)
            narrow_ = double_along_edges(std::move(narrow_), page.separated, widened_, settings_);
    }

    void render(std::uint32_t first_row, std::uint32_t rows, const Planes& out) {
        const Resting resting{*reader_};
        for (std::uint32_t done = 0; done < rows;) {
            const std::int64_t y = std::int64_t{first_row} + done - offset_;
            const Group group = group_at(y, rows - done);
            Planes planes{};
            Planes to{};
            each(printed_, [&](std::size_t ink) {
                planes[ink] = out[ink].from(done, 0);
                to[ink] = page_.heads.plain() ? planes[ink] : sheet_rows(ink);
            });
            if (group.blank) {
                each(printed_, [&](std::size_t ink) {
                    clear(planes[ink], group.rows,
                          packed_bytes(page_.heads.nozzles(), settings_.inks[ink].bits));
                });
            } else {
                cubic_ ? screen_cubic(group, y, to, planes) : screen_linear(group, y, to, planes);
                each(printed_, [&](std::size_t ink) { finish(ink, y, group.rows, to[ink], planes[ink]); });
            }
            done += group.rows;
        }
    }

private:
    static constexpr std::size_t kCubicChunks = 16;  // Of all the rows of a group together.

    /// Rows of the sheet that lie between the same two source rows, or are all blank.
    struct Group {
        std::uint32_t rows = 0;
        bool blank = true;
        std::uint32_t source_row = 0;
        std::array<Tone, kMaxRowsAtOnce> weights{};
    };

    /// A source row, which is widened piece by piece if `narrow` is set.
    struct Widening {
        const InkRows* narrow = nullptr;
        const InkRows* wide = nullptr;
    };

    template <typename Action>
    void each(InkSet inks, Action action) const {
        for (std::size_t ink = 0; ink < settings_.inks.size(); ++ink) {
            if (inks[ink]) action(ink);
        }
    }

    [[nodiscard]] std::size_t sheet_stride() const {
        return io::round_up(
                   packed_bytes(sheet_width_, std::ranges::max_element(settings_.inks, {}, &Ink::bits)->bits),
                   io::kCacheLine) +
               io::kCacheLine;
    }
    [[nodiscard]] io::RowsOut sheet_rows(std::size_t ink) const {
        return {sheet_rows_.data() + io::kCacheLine + ink * kMaxRowsAtOnce * sheet_stride(),
                static_cast<std::ptrdiff_t>(sheet_stride())};
    }

    [[nodiscard]] Group group_at(std::int64_t y, std::uint32_t most) const {
        const Run& along = page_.placement.along;
        Group group;
        for (; group.rows < std::min<std::size_t>(most, kMaxRowsAtOnce); ++group.rows) {
            const std::optional<std::uint32_t> pixel = along.pixel_at(y + group.rows);
            const Between between =
                pixel ? enlarged_position(*pixel, page_.separated.height, along.printed, page_.enlarging)
                      : Between{};
            if (group.rows > 0 && (group.blank != !pixel || between.index != group.source_row)) break;
            group.blank = !pixel;
            group.source_row = between.index;
            group.weights[group.rows] = between.weight;
        }
        return group;
    }

    void finish(std::size_t ink, std::uint32_t y, std::uint32_t rows, io::RowsOut screened,
                io::RowsOut plane) const {
        const std::uint32_t border = page_.chokes[ink].along.border;
        for (std::uint32_t i = 0; i < rows; ++i) {
            if (border > 0 && page_.placement.along.near_edge(y + i, border))
                clear(screened.from(i, 0), 1, packed_bytes(sheet_width_, settings_.inks[ink].bits));
            if (!page_.heads.plain()) page_.heads.to_nozzles(ink, y + i, screened.row(i), plane.row(i));
        }
    }

    Widening fetch(std::int64_t row) {
        row = std::clamp<std::int64_t>(row, 0, height_ - 1);
        if (forgets_) return {&narrow_->row(row), &wide_.place(row).inks};
        const InkRows* narrow = nullptr;
        const InkRows& wide = wide_.get(row, [&](const InkRows&) { narrow = &narrow_->row(row); });
        return {narrow, &wide};
    }

    /// Returns the row's piece, or null if there is no row.
    [[nodiscard]] const Tone* widen(const Widening& row, std::size_t ink, std::size_t first,
                                    std::size_t count) const {
        if (row.wide == nullptr) return nullptr;
        Tone* piece = forgets_ ? (*row.wide)[0] : (*row.wide)[ink] + first * kChunkPixels;
        if (row.narrow == nullptr) return piece;
        page_.widener.widen((*row.narrow)[ink], full_tone(settings_.inks[ink].bits), first, count, piece);
        return piece;
    }

    [[nodiscard]] const Tone* gains(std::size_t ink, std::size_t first) const {
        const Tone* row = page_.gains[ink].as<Tone>();
        return row == nullptr ? nullptr : row + first * kChunkPixels;
    }

    void screen_linear(const Group& group, std::uint32_t y, const Planes& out, const Planes& planes) {
        const std::span weights(group.weights.data(), group.rows);
        const Widening above = fetch(group.source_row);
        const Widening below = std::ranges::max(weights) == 0 ? Widening() : fetch(group.source_row + 1);
        for (std::size_t first = 0; first < chunks_; first += kPieceChunks) {
            const std::size_t count = std::min(kPieceChunks, chunks_ - first);
            each(printed_, [&](std::size_t ink) {
                page_.screen.apply(ink,
                                   {widen(above, ink, first, count), widen(below, ink, first, count), weights,
                                    y, out[ink], sheet_width_, 0, planes[ink], gains(ink, first)},
                                   first, count);
            });
        }
    }

    void screen_cubic(const Group& group, std::uint32_t y, const Planes& out, const Planes& planes) {
        std::array<Widening, 4> taps;
        for (std::size_t i = 0; i < taps.size(); ++i)
            taps[i] = fetch(static_cast<std::int64_t>(group.source_row + i) - 1);
        std::array<CubicWeights, kMaxRowsAtOnce> weights{};
        std::ranges::transform(group.weights, weights.begin(), cubic_weights);
        const InkRows& blended = blended_.place(0).inks;
        const std::size_t step = kCubicChunks / group.rows;
        for (std::size_t first = 0; first < chunks_; first += step) {
            const std::size_t count = std::min(step, chunks_ - first);
            const std::size_t pixels = count * kChunkPixels;
            each(widened_, [&](std::size_t ink) {
                const auto row = [&](int tap) { return widen(taps[tap], ink, first, count); };
                blend_cubic({row(0), row(1), row(2), row(3)}, {weights.data(), group.rows},
                            full_tone(settings_.inks[ink].bits), pixels, blended[ink]);
            });
            page_.separator->limit().apply(blended, group.rows * pixels);
            each(printed_, [&](std::size_t ink) {
                page_.screen.apply(ink,
                                   {blended[ink],
                                    nullptr,
                                    {group.weights.data(), group.rows},
                                    y,
                                    out[ink],
                                    sheet_width_,
                                    pixels,
                                    planes[ink],
                                    gains(ink, first)},
                                   first, count);
            });
        }
    }

    const Page& page_;
    const Settings& settings_;
    const std::uint32_t offset_;
    const bool cubic_;
    const InkSet widened_;
    const InkSet printed_;
    const std::uint32_t sheet_width_;
    const std::size_t chunks_;
    const std::uint32_t height_;  // Of narrow_.
    std::unique_ptr<RowReader> reader_;
    std::unique_ptr<ToneRows> narrow_;
    const bool forgets_;  // Then wide_ holds just the piece of one ink that is being screened.
    Lines wide_;
    Lines blended_;
    io::Memory sheet_rows_;  // Packed rows on their way to their nozzles.
};

Renderer::Renderer(std::shared_ptr<const Page> page) : page_(std::move(page)) {
    const std::vector<Ink>& inks = page_->plan->settings().inks;
    std::map<std::uint32_t, InkSet> by_offset;
    for (std::size_t ink = 0; ink < inks.size(); ++ink) {
        if (page_->separator->used()[ink]) by_offset[inks[ink].offset_along].set(ink);
    }
    for (const auto& [offset, set] : by_offset) lanes_.push_back(std::make_unique<Lane>(*page_, set, offset));
}

Renderer::~Renderer() = default;

void Renderer::render(std::uint32_t first_row, std::uint32_t rows, const Planes& out) {
    const std::vector<Ink>& inks = page_->plan->settings().inks;
    for (std::size_t ink = 0; ink < inks.size(); ++ink) {
        if (!page_->separator->used()[ink])
            clear(out[ink], rows, packed_bytes(page_->heads.nozzles(), inks[ink].bits));
    }
    for (const std::unique_ptr<Lane>& lane : lanes_) lane->render(first_row, rows, out);
}

}  // namespace pressfeed::rip
