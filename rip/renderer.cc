#include "rip/renderer.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace pressfeed::rip {
namespace {

/// A few packed rows of the sheet for each ink, with room around each for the kernels.
class SheetRows {
public:
    SheetRows(const Page& page, bool needed) {
        const std::vector<Ink>& inks = page.plan->settings().inks;
        const std::size_t widest =
            packed_bytes(page.placement.sheet().width, std::ranges::max_element(inks, {}, &Ink::bits)->bits);
        const std::size_t stride = io::round_up(widest, io::kCacheLine) + io::kCacheLine;
        if (needed) memory_ = io::Memory(inks.size() * kMaxRowsAtOnce * stride + io::kCacheLine);
        for (std::size_t ink = 0; needed && ink < inks.size(); ++ink)
            planes[ink] = {memory_.data() + io::kCacheLine + ink * kMaxRowsAtOnce * stride,
                           static_cast<std::ptrdiff_t>(stride)};
    }

    Planes planes{};

private:
    io::Memory memory_;
};

void copy_pixels(const std::uint8_t* from, Stretch pixels, std::size_t bits, std::uint8_t* to) {
    const std::size_t first = pixels.first * bits;
    const std::size_t last = pixels.end * bits - 1;
    const auto copy = [&](std::size_t byte, unsigned mask) { to[byte] ^= (to[byte] ^ from[byte]) & mask; };
    const unsigned head = 0xffU >> first % 8;
    const unsigned tail = 0xff80U >> last % 8;
    if (first / 8 == last / 8) return copy(first / 8, head & tail);
    copy(first / 8, head);
    std::copy(from + first / 8 + 1, from + last / 8, to + first / 8 + 1);
    copy(last / 8, tail);
}

/// A layer's rows, from where it is kept or from its own lane, which is made only if it is needed.
class LayerRows {
public:
    LayerRows(const Layer& layer, InkSet inks) : layer_(layer), inks_(inks) {
        if (layer.page && !layer.kept) lane();
    }

    std::uint32_t render(std::int64_t y, std::uint32_t most, const Planes& out, const Planes& slot) {
        if (!layer_.kept) return lane_->render(y, most, out, slot);
        return layer_.kept->copy(inks_, y, most, out, [this]() -> Lane& { return lane(); });
    }

    void rest() {
        if (lane_) lane_->rest();
    }

private:
    Lane& lane() { return lane_ ? *lane_ : lane_.emplace(*layer_.page, inks_); }

    const Layer& layer_;
    InkSet inks_;
    std::optional<Lane> lane_;
};

}  // namespace

/// The layers of the inks that have the same offset along the web, and so print the same row of the sheet at
/// once.
class Renderer::Stack {
public:
    Stack(const Sheet& sheet, InkSet inks, std::uint32_t offset)
        : page_(*sheet.backdrop.page),
          overlay_page_(sheet.overlay.get()),
          inks_(inks),
          offset_(offset),
          backdrop_(sheet.backdrop, inks),
          blackened_(sheet.blackened, inks),
          before_heads_(page_, !page_.heads.plain()),
          above_(page_, sheet.overlay != nullptr) {
        if (sheet.overlay) overlay_.emplace(*sheet.overlay, inks, true);
    }

    void render(std::uint32_t first_row, std::uint32_t rows, const Planes& out) {
        // Other threads may be waiting for a reader to move on, however the band ends.
        const std::unique_ptr<Stack, void (*)(Stack*)> resting(this, [](Stack* self) {
            self->backdrop_.rest();
            self->blackened_.rest();
        });
        const bool plain = page_.heads.plain();
        for (std::uint32_t done = 0; done < rows;) {
            const std::int64_t y = std::int64_t{first_row} + done - offset_;
            const Planes slot = from_row(out, done);
            const Planes& to = plain ? slot : before_heads_.planes;
            const std::uint32_t count = backdrop_.render(
                y, plain ? rows - done : std::min<std::uint32_t>(rows - done, kMaxRowsAtOnce), to, slot);
            for (std::uint32_t laid = 0; overlay_ && laid < count;)
                laid += lay_over(y + laid, count - laid, from_row(to, laid));
            for (std::uint32_t i = 0; !plain && i < count; ++i)
                each_ink(inks_, [&](std::size_t ink) {
                    page_.heads.to_nozzles(ink, y + i, to[ink].row(i), slot[ink].row(i));
                });
            done += count;
        }
    }

private:
    [[nodiscard]] Planes from_row(const Planes& planes, std::uint32_t row) const {
        Planes rest{};
        each_ink(inks_, [&](std::size_t ink) { rest[ink] = planes[ink].from(row, 0); });
        return rest;
    }

    std::uint32_t lay_over(std::int64_t y, std::uint32_t most, const Planes& to) {
        const RowReader::Cover* cover = overlay_->cover(y);
        if (cover == nullptr || (cover->hidden.empty() && cover->blackened.empty())) return 1;
        const std::uint32_t rows = overlay_->render(y, most, above_.planes, above_.planes);
        copy_rows(cover->hidden, rows, to);
        for (std::uint32_t done = 0; !cover->blackened.empty() && done < rows;) {
            const std::uint32_t count =
                blackened_.render(y + done, rows - done, above_.planes, above_.planes);
            copy_rows(cover->blackened, count, from_row(to, done));
            done += count;
        }
        return rows;
    }

    void copy_rows(const Stretches& pixels, std::uint32_t rows, const Planes& to) const {
        each_ink(inks_, [&](std::size_t ink) {
            const std::size_t bits = page_.plan->settings().inks[ink].bits;
            for (std::uint32_t i = 0; i < rows; ++i) {
                overlay_page_->placement.across.each_place(
                    pixels, [from = above_.planes[ink].row(i), bits, row = to[ink].row(i)](Stretch place) {
                        copy_pixels(from, place, bits, row);
                    });
            }
        });
    }

    const Page& page_;
    const Page* overlay_page_;
    const InkSet inks_;
    const std::uint32_t offset_;
    LayerRows backdrop_;
    LayerRows blackened_;
    std::optional<Lane> overlay_;
    SheetRows before_heads_;
    SheetRows above_;
};

Renderer::Renderer(Sheet sheet, InkSet wanted) : sheet_(std::move(sheet)), inks_(wanted) {
    for (const auto& page : {sheet_.backdrop.page, sheet_.overlay, sheet_.blackened.page}) {
        if (page) used_ |= page->separator->used() & wanted;
    }
    std::map<std::uint32_t, InkSet> by_offset;
    each_ink(used_, [&](std::size_t ink) {
        by_offset[sheet_.backdrop.page->plan->settings().inks[ink].offset_along].set(ink);
    });
    for (const auto& [offset, inks] : by_offset)
        stacks_.push_back(std::make_unique<Stack>(sheet_, inks, offset));
}

Renderer::~Renderer() = default;

void Renderer::render(std::uint32_t first_row, std::uint32_t rows, const Planes& out) {
    const Page& page = *sheet_.backdrop.page;
    const std::vector<Ink>& inks = page.plan->settings().inks;
    for (std::size_t ink = 0; ink < inks.size(); ++ink) {
        if (inks_[ink] && !used_[ink] && rows > 0)
            std::memset(out[ink].data, 0,
                        (rows - 1) * out[ink].stride + packed_bytes(page.heads.nozzles(), inks[ink].bits));
    }
    for (const std::unique_ptr<Stack>& stack : stacks_) stack->render(first_row, rows, out);
}

}  // namespace pressfeed::rip
