// A transposition. In each pass one thread reads and fills tiles of cells, and another empties and writes
// them. One pass goes from rows to rows; two go from rows to a spill of cells, and from there to rows.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "io/rotate/areas.h"
#include "io/rotate/cell_pool.h"
#include "io/rotate/engine.h"
#include "io/rotate/kernels.h"
#include "io/thread/threads.h"

namespace pressfeed::io {
namespace {

/// Cell rows `first` to `end` of a tile.
struct Batch {
    Tile tile;
    std::uint64_t first;
    std::uint64_t end;
};

/// The tiles of a pass, cut into batches. It goes through the bands of columns in the output's order,
/// and down each in the input's.
class Walk {
public:
    Walk(Cells grid, Cells tile, std::uint64_t batch_rows, Turn turn)
        : grid_(grid),
          tile_(tile),
          batch_rows_(batch_rows),
          turn_(turn),
          tiles_{divide_up(grid.across, tile.across), divide_up(grid.down, tile.down)} {}

    [[nodiscard]] std::uint64_t tiles() const { return tiles_.count(); }

    std::optional<Batch> next() {
        if (index_ == tiles()) return std::nullopt;
        const auto ordered = [](std::uint64_t i, std::uint64_t count, bool reverse) {
            return reverse ? count - 1 - i : i;
        };
        Tile tile;
        tile.left = ordered(index_ / tiles_.down, tiles_.across, turn_.reverse_columns) * tile_.across;
        tile.top = ordered(index_ % tiles_.down, tiles_.down, turn_.reverse_rows) * tile_.down;
        tile.size = {std::min(tile_.across, grid_.across - tile.left),
                     std::min(tile_.down, grid_.down - tile.top)};
        const std::uint64_t rows = std::min(batch_rows_, tile.size.down - done_);
        const std::uint64_t first = turn_.reverse_rows ? tile.size.down - done_ - rows : done_;
        done_ = (done_ + rows) % tile.size.down;
        if (done_ == 0) ++index_;
        return Batch{tile, first, first + rows};
    }
    [[nodiscard]] bool between_tiles() const { return done_ == 0; }

private:
    Cells grid_;
    Cells tile_;
    std::uint64_t batch_rows_;
    Turn turn_;
    Cells tiles_;
    std::uint64_t index_ = 0;
    std::uint64_t done_ = 0;
};

class Transposition {
public:
    Transposition(const Rotation& rotation, const TilingPlan& plan, Bytes memory, const Progress& progress)
        : job_(rotation),
          plan_(plan),
          grid_(plan.grid),
          out_row_bytes_(rotation.shape.bytes_of(rotation.shape.height)),
          read_room_(memory.first(plan.read_room)),
          write_room_(memory.subspan(plan.read_room, plan.write_room)),
          pool_(memory.subspan(plan.read_room + plan.write_room), grid_.cell_bytes),
          spill_(plan.staged ? *rotation.stage : *rotation.output),
          progress_(progress) {}

    void run() {
        if (!plan_.spill_tile)
            return pass(plan_.tile, &Transposition::fill_from_rows, *job_.output, &Transposition::write_rows);
        pass(*plan_.spill_tile, &Transposition::fill_from_rows, spill_, &Transposition::write_spill);
        pass(plan_.tile, &Transposition::fill_from_spill, *job_.output, &Transposition::write_rows);
    }

private:
    void pass(Cells tile, void (Transposition::*fill_tiles)(Cells), Disk& to,
              void (Transposition::*empty)(const Tile&, AreaWriter&)) {
        const std::jthread filler([&] {
            name_thread("fill tiles");
            try {
                (this->*fill_tiles)(tile);
            } catch (...) {
                pool_.fail();
            }
        });
        try {
            AreaWriter writer(to, write_room_);
            for (std::uint64_t left = Walk(grid_.size, tile, 1, {}).tiles(); left > 0; --left)
                (this->*empty)(pool_.take([this] { report(0); }), writer);
            writer.finish();
        } catch (...) {
            pool_.fail();
            throw;
        }
    }

    void report(std::uint64_t cells) {
        progress_(static_cast<double>(moved_cells_ += cells) /
                  static_cast<double>(grid_.size.count() * 2 * plan_.passes()));
    }

    /// Has `fill_row` fill each row of cells from the batch's area, which `fetch` brings, or else the disk.
    template <typename AreaOf, typename FillRow>
    void fill(Walk walk, Disk* from, AreaOf area_of, FillRow fill_row) {
        std::optional<AreaReader> reader;
        if (from != nullptr) {
            reader.emplace(*from, read_room_, [ahead = walk, area_of]() mutable {
                const std::optional<Batch> batch = ahead.next();
                return batch ? std::optional(area_of(*batch)) : std::nullopt;
            });
        }
        Tile tile;
        while (const std::optional<Batch> batch = walk.next()) {
            if (tile.slots.empty()) {
                tile = batch->tile;
                tile.slots.resize(tile.size.count());
            }
            const Area area = area_of(*batch);
            const RowsIn rows = reader ? reader->take() : decode(area);
            for (std::uint64_t y = batch->first; y < batch->end; ++y) {
                pool_.claim_row(tile, y);
                fill_row(tile, y, y - batch->first, area, rows);
                moved_cells_ += tile.size.across;
            }
            if (walk.between_tiles()) pool_.hand_over(std::exchange(tile, {}));
        }
    }

    RowsIn decode(const Area& area) {
        for (std::size_t y = 0; y < area.rows; ++y)
            std::memcpy(&read_room_[y * area.bytes], job_.decode(decoded_rows_++), area.bytes);
        return {read_room_.data(), static_cast<std::ptrdiff_t>(area.bytes)};
    }

    [[nodiscard]] std::uint64_t columns_of(const Tile& tile) const {
        return std::min(tile.size.across * grid_.columns, job_.shape.width - tile.left * grid_.columns);
    }

    void fill_from_rows(Cells size) {
        const Shape& shape = job_.shape;
        const std::size_t row_room = Area::row_room(shape.bytes_of(size.across * grid_.columns),
                                                    shape.row_bytes(), job_.decode ? 0 : job_.input->sector);
        const std::uint64_t batch_rows =
            std::max<std::uint64_t>(1, TilingPlan::area_bytes(plan_.read_room) / (row_room * grid_.rows));
        const auto area_of = [&](const Batch& batch) {
            const std::uint64_t first = (batch.tile.top + batch.first) * grid_.rows;
            const std::uint64_t end = std::min((batch.tile.top + batch.end) * grid_.rows, shape.height);
            const std::uint64_t y = job_.turn.reverse_rows ? shape.height - end : first;
            return Area{
                job_.input_offset + y * shape.row_bytes() + shape.bytes_of(batch.tile.left * grid_.columns),
                shape.bytes_of(columns_of(batch.tile)), end - first, shape.row_bytes()};
        };
        const auto fill_row = [&](const Tile& tile, std::uint64_t y, std::uint64_t within, const Area& area,
                                  RowsIn rows) {
            rows = rows.reversed_if(job_.turn.reverse_rows, area.rows).from(within * grid_.rows, 0);
            const std::uint64_t height = std::min(grid_.rows, area.rows - within * grid_.rows);
            const std::uint64_t columns = columns_of(tile);
            for (std::uint64_t x = 0; x < tile.size.across; ++x) {
                transpose_block(
                    {std::min(grid_.columns, columns - x * grid_.columns), height, shape.bits},
                    rows.from(0, shape.bytes_of(x * grid_.columns)),
                    {pool_.cell(tile.slot(x, y)), static_cast<std::ptrdiff_t>(grid_.piece_bytes)});
            }
        };
        fill({grid_.size, size, batch_rows, job_.turn}, job_.decode ? nullptr : job_.input, area_of,
             fill_row);
    }

    /// The spill holds the second pass's bands of columns in the output's order, each row by row.
    [[nodiscard]] std::uint64_t spill_offset(std::uint64_t left, std::uint64_t y) const {
        const std::uint64_t width = plan_.tile.across;
        const std::uint64_t band =
            (job_.turn.reverse_columns ? round_up(grid_.size.across, width) - 1 - left : left) / width;
        return plan_.spill_offset +
               (band * width * grid_.size.down + y * std::min(width, grid_.size.across - left)) *
                   grid_.cell_bytes;
    }

    void write_spill(const Tile& tile, AreaWriter& writer) {
        const std::uint64_t most = TilingPlan::area_bytes(plan_.write_room) / grid_.cell_bytes;
        for (std::uint64_t left = 0; left < tile.size.across; left += plan_.tile.across) {
            const Cells part{std::min(plan_.tile.across, tile.size.across - left), tile.size.down};
            for (std::uint64_t first = 0; first < part.count(); first += most) {
                const std::uint64_t count = std::min(most, part.count() - first);
                const Area area{spill_offset(tile.left + left, tile.top) + first * grid_.cell_bytes,
                                count * grid_.cell_bytes};
                writer.write(area, [&](RowsOut out) {
                    for (std::uint64_t i = first; i < first + count; ++i, out.data += grid_.cell_bytes)
                        std::memcpy(out.data, pool_.cell(tile.slot(left + i % part.across, i / part.across)),
                                    grid_.cell_bytes);
                });
                report(count);
            }
            pool_.release_columns(tile, left, left + part.across);
        }
    }

    void fill_from_spill(Cells size) {
        const std::uint64_t batch_rows = std::max<std::uint64_t>(
            1, TilingPlan::area_bytes(plan_.read_room) / (size.across * grid_.cell_bytes));
        const auto area_of = [&](const Batch& batch) {
            return Area{spill_offset(batch.tile.left, batch.tile.top + batch.first),
                        (batch.end - batch.first) * batch.tile.size.across * grid_.cell_bytes};
        };
        const auto fill_row = [&](const Tile& tile, std::uint64_t y, std::uint64_t within, const Area&,
                                  RowsIn rows) {
            for (std::uint64_t x = 0; x < tile.size.across; ++x)
                std::memcpy(pool_.cell(tile.slot(x, y)),
                            rows.data + (within * tile.size.across + x) * grid_.cell_bytes, grid_.cell_bytes);
        };
        fill({grid_.size, size, batch_rows, {job_.turn.reverse_columns}}, &spill_, area_of, fill_row);
    }

    /// Writes the tile's input columns as output rows, several to an area or, if they are long, in stretches.
    void write_rows(const Tile& tile, AreaWriter& writer) {
        const std::size_t most = TilingPlan::area_bytes(plan_.write_room);
        const std::uint64_t start = tile.top * grid_.piece_bytes;
        const std::uint64_t length = std::min(tile.size.down * grid_.piece_bytes, out_row_bytes_ - start);
        const std::uint64_t rows_at_once =
            std::max<std::uint64_t>(1, most / Area::row_room(length, out_row_bytes_, kPageBytes));
        const std::uint64_t stretch = length <= most ? length : most - most % grid_.piece_bytes;
        const std::uint64_t columns = columns_of(tile);
        const bool reverse = job_.turn.reverse_columns;

        Cells held = tile.size;  // Cell columns go back to the pool from one side.
        for (std::uint64_t done = 0; done < columns;) {
            const std::uint64_t rows = std::min(rows_at_once, columns - done);
            const std::uint64_t first = reverse ? columns - done - rows : done;
            const std::uint64_t x = tile.left * grid_.columns + first;
            const std::uint64_t y = reverse ? job_.shape.width - x - rows : x;
            for (std::uint64_t at = 0; at < length; at += stretch) {
                const Area area{job_.output_offset + y * out_row_bytes_ + start + at,
                                std::min(stretch, length - at), rows, out_row_bytes_};
                writer.write(area, [&](RowsOut out) {
                    gather(tile, first, at / grid_.piece_bytes, area, out.reversed_if(reverse, rows));
                });
            }
            done += rows;
            const std::uint64_t needed = done == columns ? 0
                                         : reverse       ? divide_up(first, grid_.columns)
                                                         : tile.size.across - done / grid_.columns;
            const std::uint64_t first_freed = reverse ? needed : tile.size.across - held.across;
            pool_.release_columns(tile, first_freed, first_freed + held.across - needed);
            report((std::exchange(held.across, needed) - needed) * held.down);
        }
    }

    /// Copies the pieces of the tile's input columns from `column` on, starting at cell row `top`.
    void gather(const Tile& tile, std::uint64_t column, std::uint64_t top, const Area& area,
                RowsOut out) const {
        const std::size_t piece = grid_.piece_bytes;
        for (std::uint64_t done = 0; done < area.rows;) {
            const std::uint64_t x = (column + done) / grid_.columns;
            const std::uint64_t skipped = (column + done) % grid_.columns;
            const std::uint64_t rows = std::min(grid_.columns - skipped, area.rows - done);
            for (std::uint64_t at = 0, y = top; at < area.bytes; at += piece, ++y) {
                const std::uint8_t* from = pool_.cell(tile.slot(x, y)) + skipped * piece;
                // Cells lie anywhere, so the processor cannot guess the next.
                const std::uint8_t* later =
                    pool_.cell(tile.slot(x, std::min(y + 2, tile.size.down - 1))) + skipped * piece;
                const std::size_t bytes = std::min(piece, area.bytes - at);
                for (std::uint64_t row = 0; row < rows; ++row) {
                    __builtin_prefetch(later + row * piece);
                    std::uint8_t* to = out.row(done + row) + at;
                    if (bytes == kCacheLine) {  // Known when compiling, this is a few moves and not a call.
                        std::memcpy(to, from + row * piece, kCacheLine);
                    } else {
                        std::memcpy(to, from + row * piece, bytes);
                    }
                }
            }
            done += rows;
        }
    }

    const Rotation& job_;
    const TilingPlan& plan_;
    const CellGrid& grid_;
    const std::uint64_t out_row_bytes_;
    const Bytes read_room_;
    const Bytes write_room_;
    CellPool pool_;
    Disk& spill_;
    const Progress& progress_;
    std::atomic<std::uint64_t> moved_cells_{0};
    std::uint64_t decoded_rows_ = 0;
};

}  // namespace

void rotate_by_tiles(const Rotation& rotation, const TilingPlan& plan, Bytes memory,
                     const Progress& progress) {
    Transposition(rotation, plan, memory, progress).run();
}

}  // namespace pressfeed::io
