#include "dataplane/sink/plain_rows.h"

#include <algorithm>

#include "dataplane/band/row_format.h"

namespace pressfeed::dataplane {

void PlainRows::begin_page(std::size_t page) {
    for (Sink* sink : sinks_) sink->begin_page(page);
}

// Each sink takes a short run while it is still in the cache from the one before.
void PlainRows::write(const Rows& rows) {
    constexpr std::size_t kRunBytes = 448 << 10;
    const PageFormat& page = layout_.pages()[rows.page];
    const auto run_rows =
        static_cast<std::uint32_t>(std::max<std::size_t>(kRunBytes / layout_.row_bytes(rows.page), 1));
    for (std::uint32_t done = 0; done < rows.count; done += run_rows) {
        Rows run = rows.part(done, std::min(run_rows, rows.count - done));
        for (std::size_t index = 0; index < layout_.inks().size(); ++index) {
            const Ink& ink = layout_.inks()[index];
            if (ink.format == RowFormat()) continue;
            const std::size_t packed = packed_bytes_of(page, ink);
            const std::size_t stride = row_bytes_of(page, ink);
            std::vector<std::uint8_t>& plane = planes_[index];
            plane.resize(std::max(plane.size(), run.count * stride));
            for (std::size_t y = 0; y < run.count; ++y) {
                std::ranges::copy(run.planes[index].subspan(y * stride, stride), &plane[y * packed]);
                unformat_row(ink.format, {&plane[y * packed], stride});
            }
            run.planes[index] = {plane.data(), run.count * packed};
        }
        for (Sink* sink : sinks_) sink->write(run);
    }
}

void PlainRows::end_page(std::size_t page) {
    for (Sink* sink : sinks_) sink->end_page(page);
}

void PlainRows::finish() {
    for (Sink* sink : sinks_) sink->finish();
}

void PlainRows::commit() {
    for (Sink* sink : sinks_) sink->commit();
}

}  // namespace pressfeed::dataplane
