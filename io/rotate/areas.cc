#include "io/rotate/areas.h"

#include <algorithm>
#include <cstring>

#include "io/error.h"
#include "io/rotate/kernels.h"

namespace pressfeed::io {
namespace {

/// From the first byte of the area to its last, in memory.
Bytes extent(const AreaRing::Placed& placed) {
    return {placed.rows.data, placed.rows.row(placed.area.rows - 1) + placed.area.bytes};
}

}  // namespace

AreaRing::Placed* AreaRing::place(const Area& area) {
    // Rows are two sectors apart, so that whole sectors around them do not overlap, or else as in the file.
    std::uint64_t stride = area.bytes + 2 * alignment_;
    stride = area.stride <= stride ? area.stride : stride + (area.stride - stride) % alignment_;
    const std::size_t skipped = area.offset % alignment_;
    const std::size_t bytes =
        round_up(skipped + (area.rows - 1) * stride + area.bytes + kTurnSlackBytes, kPageBytes);
    if (bytes > room_.size()) throw std::logic_error("the tiling plan has too little room for an area");

    std::uint8_t* start = room_.data();
    if (!placed.empty()) {
        std::uint8_t* const oldest = placed.front().room.data();
        start = placed.back().room.data() + placed.back().room.size();
        if (start > oldest && start + bytes > room_.data() + room_.size()) start = room_.data();
        if (start <= oldest && start + bytes > oldest) return nullptr;
    }
    return &placed.emplace_back(
        Placed{area, {start + skipped, static_cast<std::ptrdiff_t>(stride)}, {start, bytes}});
}

AreaReader::AreaReader(Disk& disk, Bytes room, Next next)
    : sector_(disk.sector),
      ring_(room, disk.sector),
      next_(std::move(next)),
      waiting_(next_()),
      queue_(disk.open_queue(Direction::read)) {}

RowsIn AreaReader::take() {
    if (std::exchange(lent_, true)) ring_.placed.pop_front();
    read_ahead();
    const AreaRing::Placed& oldest = ring_.placed.front();
    queue_->finish(oldest.last_transfer);
    return {oldest.rows.data, oldest.rows.stride};
}

void AreaReader::read_ahead() {
    const auto fetch = [this](std::uint64_t offset, Bytes bytes) {
        const std::size_t before = offset % sector_;
        queue_->add(offset - before, {bytes.data() - before, round_up(before + bytes.size(), sector_)});
        ++transfers_;
    };
    for (; waiting_; waiting_ = next_()) {
        AreaRing::Placed* placed = ring_.place(*waiting_);
        if (placed == nullptr) return;
        const Area& area = placed->area;
        if (area.stride <= area.bytes + 2 * sector_) {
            fetch(area.offset, extent(*placed));
        } else {
            for (std::size_t y = 0; y < area.rows; ++y)
                fetch(area.offset + y * area.stride, {placed->rows.row(y), area.bytes});
        }
        placed->last_transfer = transfers_;
    }
}

AreaWriter::AreaWriter(Disk& disk, Bytes room)
    : ring_(room, kPageBytes), queue_(disk.open_queue(Direction::write)) {}

void AreaWriter::write(const Area& area, const std::function<void(RowsOut)>& fill) {
    AreaRing::Placed* placed = ring_.place(area);
    for (; placed == nullptr; placed = ring_.place(area)) {
        queue_->finish(ring_.placed.front().last_transfer);
        ring_.placed.pop_front();
    }
    fill(placed->rows);
    if (area.stride == area.bytes) {
        send(area.offset, extent(*placed));
    } else {
        for (std::size_t y = 0; y < area.rows; ++y)
            send(area.offset + y * area.stride, {placed->rows.row(y), area.bytes});
    }
    placed->last_transfer = transfers_;
    queue_->finish(0);
}

void AreaWriter::send(std::uint64_t offset, Bytes bytes) {
    const std::size_t head = std::min(-offset % kPageBytes, bytes.size());
    const std::size_t tail = (bytes.size() - head) % kPageBytes;
    std::uint8_t* start = bytes.data() + head;
    std::uint8_t* end = bytes.data() + bytes.size() - tail;
    if (head > 0 && complete_page(offset, bytes.first(head))) {
        start = bytes.data() - offset % kPageBytes;
        end = std::max(end, start + kPageBytes);
    }
    if (tail > 0 && complete_page(offset + bytes.size() - tail, bytes.last(tail))) end += kPageBytes;
    if (start == end) return;
    queue_->add(offset + (start - bytes.data()), {start, end});
    ++transfers_;
}

// If `part` is the last of its page to come, the rest is put around it.
bool AreaWriter::complete_page(std::uint64_t offset, Bytes part) {
    const std::size_t within = offset % kPageBytes;
    Edge& edge = edges_[offset - within];
    std::ranges::copy(part, &edge.page[within]);
    edge.filled += part.size();
    if (edge.filled < kPageBytes) return false;
    std::ranges::copy(edge.page, part.data() - within);
    edges_.erase(offset - within);
    return true;
}

void AreaWriter::finish() {
    for (const auto& [offset, edge] : std::exchange(edges_, {})) {
        write({offset, kPageBytes},
              [&page = edge.page](RowsOut rows) { std::ranges::copy(page, rows.data); });
    }
    queue_->finish(transfers_);
}

}  // namespace pressfeed::io
