#include "rip/renderer.h"

#include <cstring>

#include "rip/scale/axis.h"
#include "rip/scale/reducer.h"

namespace pressfeed::rip {
namespace {

// Widening and screening take turns on pieces this long, so that tones and tables stay in the L1 cache.
constexpr std::size_t kPieceChunks = 16;
// More rows than this at once would push their thresholds out of it.
constexpr std::size_t kMaxRowsAtOnce = 8;

/// Rests a reader however the band ends: other threads may be waiting for it to move on.
struct Resting {
    RowReader& reader;
    ~Resting() { reader.rest(); }
};

}  // namespace

Renderer::Renderer(std::shared_ptr<const Page> page)
    : page_(std::move(page)), chunks_(io::divide_up(page_->printed.width, kChunkPixels)) {
    const Image& image = page_->source->image();
    reader_ = reduce(page_->source->reader(), image.size, page_->separated, channels(image.space),
                     page_->plan->settings().filter);

    const std::size_t narrow = io::round_up(page_->separated.width, kChunkPixels) + io::kCacheLine;
    const std::size_t wide = chunks_ * kChunkPixels;
    buffers_ = io::Memory(lines_.size() * kInkCount * (narrow + wide) * sizeof(Tone));
    Tone* next = buffers_.as<Tone>();
    for (Line& line : lines_) {
        for (int ink = 0; ink < kInkCount; ++ink, next += narrow + wide) {
            line.narrow[ink] = next;
            line.wide[ink] = next + narrow;
        }
    }
}

void Renderer::render(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) {
    const Resting resting{*reader_};
    const Page& page = *page_;
    const std::size_t row_bytes = packed_bytes(page.printed.width, page.plan->settings().bits);
    const std::size_t ink_bytes = row_bytes * rows;
    std::memset(out, 0, ink_bytes * page.separator->first_ink());

    const auto position = [&](std::uint32_t y) {
        return enlarged_position(y, page.separated.height, page.printed.height, page.enlarging);
    };
    for (std::uint32_t done = 0; done < rows;) {
        // Take the output rows that lie between the same two source rows.
        const std::uint32_t y = first_row + done;
        const std::uint32_t source_row = position(y).index;
        std::array<Tone, kMaxRowsAtOnce> weights{};
        std::uint32_t count = 0;
        for (; count < weights.size() && done + count < rows; ++count) {
            const Between between = position(y + count);
            if (between.index != source_row) break;
            weights[count] = between.weight;
        }

        Line& above = separate(source_row);
        Line* below = weights[count - 1] == 0 ? nullptr : &separate(source_row + 1);
        screen_between(above, below,
                       {nullptr, nullptr, {weights.data(), count}, y, out + done * row_bytes, row_bytes},
                       ink_bytes);
        done += count;
    }
}

Renderer::Line& Renderer::separate(std::uint32_t source_row) {
    Line& line = lines_[source_row % 2];
    if (line.row != source_row) {
        page_->separator->separate(reader_->row(source_row), page_->separated.width, line.narrow);
        line.row = source_row;
        line.widened = false;
    }
    return line;
}

void Renderer::screen_between(Line& above, Line* below, ScreenRows rows, std::size_t ink_bytes) {
    std::uint8_t* const out = rows.out;
    for (std::size_t first = 0; first < chunks_; first += kPieceChunks) {
        const std::size_t count = std::min(kPieceChunks, chunks_ - first);
        for (int ink = page_->separator->first_ink(); ink < kInkCount; ++ink) {
            for (const Line* line : {&above, below}) {
                if (line == nullptr || line->widened) continue;
                page_->widener.widen(line->narrow[ink], first, count, line->wide[ink]);
            }
            rows.above = above.wide[ink];
            rows.below = below == nullptr ? nullptr : below->wide[ink];
            rows.out = out + ink * ink_bytes;
            page_->screen.apply(ink, rows, first, count);
        }
    }
    above.widened = true;
    if (below != nullptr) below->widened = true;
}

}  // namespace pressfeed::rip
