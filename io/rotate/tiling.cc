#include "io/rotate/tiling.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "io/rotate/areas.h"
#include "io/rotate/kernels.h"

namespace pressfeed::io {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
// Fresh memory is not free: the kernel clears it, and a virtual machine's host must first find it.
constexpr double kFreshBytesPerSecond = 2e9;
// One pass may read this much beside the rows, to reach the ends of sectors.
constexpr double kMostWaste = 0.09;
// A cell's number is in the tile that is being filled, the one being emptied and the free list.
constexpr std::size_t kBookkeepingPerCell = 16;

/// Sizes that cut `total` into 1, 2, 3 ... even parts, ever more coarsely, down to a size of 1.
std::vector<std::uint64_t> even_cuts(std::uint64_t total) {
    std::vector<std::uint64_t> sizes{total};
    for (std::uint64_t parts = 2; sizes.back() > 1; parts += 1 + parts / 8) {
        if (divide_up(total, parts) < sizes.back()) sizes.push_back(divide_up(total, parts));
    }
    return sizes;
}

/// Tries every plan for one amount of memory.
class Planner {
public:
    Planner(const Rotation& rotation, std::size_t memory)
        : job_(rotation),
          memory_(memory),
          grid_(rotation.shape),
          out_(rotation.shape.turned(rotation.turn)),
          room_(round_up(std::max(memory / 16, 4 * (grid_.cell_bytes + Area::kMargin)), kPageBytes)) {
        best_.seconds = kNever;
    }

    TilingPlan best() {
        if (!job_.turn.transpose) {
            try_streaming();
            return best_;
        }
        for (const std::uint64_t across : even_cuts(grid_.size.across)) {
            try_one_pass(across);
            if (job_.one_pass) continue;
            for (const std::uint64_t bands : even_cuts(divide_up(grid_.size.across, across))) {
                try_two_passes(across, bands * across, false);
                if (job_.stage != nullptr) try_two_passes(across, bands * across, true);
            }
        }
        return best_;
    }

private:
    void try_streaming() {
        TilingPlan plan = start();
        // A decoder gives whole rows.
        if (job_.decode)
            plan.write_room = std::max(room_, round_up(4 * (out_.row_bytes() + Area::kMargin), kPageBytes));
        if (rooms(plan) > memory_) return;
        plan.seconds = reading_seconds(plan, grid_.size.across) +
                       moving_seconds(*job_.output, out_.bytes(), plan.write_room);
        consider(plan);
    }

    void try_one_pass(std::uint64_t across) {
        TilingPlan plan = start();
        if (!fit_reading(plan, across) || !fit_output_tile(plan, across) || waste(across) > kMostWaste)
            return;
        plan.pool_cells = plan.tile.count();
        plan.seconds = reading_seconds(plan, across) + writing_seconds(plan);
        consider(plan);
    }

    void try_two_passes(std::uint64_t band, std::uint64_t across, bool staged) {
        TilingPlan plan = start();
        if (!fit_reading(plan, across)) return;
        plan.read_room = std::max(plan.read_room, 2 * (band * grid_.cell_bytes + Area::kMargin));
        if (!fit_output_tile(plan, band)) return;
        const Cells first = tallest(across, rooms(plan) + edges(plan.tile));
        if (first.down == 0) return;
        plan.spill_tile = first;
        plan.staged = staged;
        plan.pool_cells = std::max(first.count(), plan.tile.count());

        // In the output, each band's cells lie one band further on than its rows will, which then
        // overwrite only cells that have been read.
        const std::uint64_t band_bytes = band * grid_.size.down * grid_.cell_bytes;
        const std::uint64_t bytes = divide_up(grid_.size.across, band) * band_bytes;
        plan.spill_offset = staged ? 0 : job_.output_offset + band_bytes;
        (staged ? plan.stage_bytes : plan.output_bytes) = plan.spill_offset + bytes;

        const Disk& spill = staged ? *job_.stage : *job_.output;
        plan.seconds =
            reading_seconds(plan, across) + writing_seconds(plan) +
            moving_seconds(spill, bytes + band_bytes, plan.write_room, band * first.down * grid_.cell_bytes) +
            moving_seconds(spill, bytes, plan.read_room, plan.tile.count() * grid_.cell_bytes);
        consider(plan);
    }

    [[nodiscard]] TilingPlan start() const {
        TilingPlan plan;
        plan.grid = grid_;
        plan.read_room = plan.write_room = room_;
        plan.output_bytes = job_.output_offset + round_up(out_.bytes(), kPageBytes);
        return plan;
    }

    /// Makes room for a row of cells to be transposed while the next is read.
    bool fit_reading(TilingPlan& plan, std::uint64_t across) const {
        if (job_.decode && across < grid_.size.across) return false;
        const std::uint64_t row =
            job_.decode ? job_.shape.row_bytes()
                        : Area::row_room(read_bytes(across), job_.shape.row_bytes(), job_.input->sector);
        const std::uint64_t batch = round_up(row * grid_.rows + Area::kMargin, kPageBytes);
        plan.read_room = std::max(room_, job_.decode ? batch : 2 * batch);
        return true;
    }

    bool fit_output_tile(TilingPlan& plan, std::uint64_t across) const {
        plan.tile = tallest(across, rooms(plan));
        plan.tile = tallest(across, rooms(plan) + edges(plan.tile));
        return plan.tile.down > 0;
    }

    /// The tallest tile of this width that fits beside `taken` bytes, evened out over the matrix.
    [[nodiscard]] Cells tallest(std::uint64_t across, std::uint64_t taken) const {
        const std::uint64_t most =
            (memory_ - std::min(taken, memory_)) / (across * (grid_.cell_bytes + kBookkeepingPerCell));
        return {across, most == 0 ? 0 : divide_up(grid_.size.down, divide_up(grid_.size.down, most))};
    }

    /// Output rows that are written in parts each have a page waiting at both ends.
    [[nodiscard]] std::uint64_t edges(Cells tile) const {
        if (tile.down == grid_.size.down) return 0;
        const std::uint64_t rows = tile.across * grid_.columns;
        return std::min(2 * rows, rows * out_.row_bytes() / kPageBytes + 2) * AreaWriter::kEdgeBytes;
    }

    [[nodiscard]] std::uint64_t rooms(const TilingPlan& plan) const {
        const bool cached =
            std::ranges::any_of(std::array{job_.input, job_.output, job_.stage},
                                [](const Disk* disk) { return disk != nullptr && disk->cached; });
        return (plan.read_room + plan.write_room) * (cached ? 2 : 1);
    }

    [[nodiscard]] std::uint64_t read_bytes(std::uint64_t across) const {
        return std::min(job_.shape.bytes_of(across * grid_.columns), job_.shape.row_bytes());
    }

    [[nodiscard]] double waste(std::uint64_t across) const {
        if (across >= grid_.size.across) return 0;
        return static_cast<double>(divide_up(grid_.size.across, across) * job_.input->sector) /
               static_cast<double>(job_.shape.row_bytes());
    }

    /// Even a sequential stream pays for a request on each area, since the other stream takes turns with it.
    static double moving_seconds(const Disk& disk, std::uint64_t bytes, std::size_t room,
                                 std::uint64_t run = ~0ULL) {
        return disk.device.seconds(static_cast<double>(bytes),
                                   static_cast<double>(std::min(run, TilingPlan::area_bytes(room))));
    }

    [[nodiscard]] double reading_seconds(const TilingPlan& plan, std::uint64_t across) const {
        if (job_.decode) return 0;
        if (across >= grid_.size.across)
            return moving_seconds(*job_.input, job_.shape.bytes(), plan.read_room);
        const std::uint64_t request =
            job_.shape.row_bytes() / divide_up(grid_.size.across, across) + job_.input->sector;
        return moving_seconds(*job_.input, job_.shape.bytes(), plan.read_room, request) * (1 + waste(across));
    }

    [[nodiscard]] double writing_seconds(const TilingPlan& plan) const {
        if (plan.tile.down == grid_.size.down)
            return moving_seconds(*job_.output, out_.bytes(), plan.write_room);
        return moving_seconds(*job_.output, out_.bytes(), plan.write_room,
                              plan.tile.down * grid_.piece_bytes);
    }

    void consider(TilingPlan& plan) {
        const std::uint64_t used = rooms(plan) + plan.pool_cells * grid_.cell_bytes + edges(plan.tile);
        plan.seconds += static_cast<double>(used) / kFreshBytesPerSecond;
        if (plan.seconds < best_.seconds) best_ = plan;
    }

    const Rotation& job_;
    const std::size_t memory_;
    const CellGrid grid_;
    const Shape out_;
    const std::size_t room_;
    TilingPlan best_;
};

}  // namespace

CellGrid::CellGrid(Shape shape) {
    // Both ways a cell is a whole number of cache lines, unless the matrix is too thin for that.
    const std::size_t line = elements_in_lines(shape.bits);
    const std::size_t full_columns = shape.bits < 8 ? line : kCacheLine;
    cell_bytes = full_columns * shape.bytes_of(line);
    columns = std::min(full_columns, shape.width);
    rows = std::min(line * (full_columns / columns), shape.height);
    piece_bytes = shape.bytes_of(rows);
    columns = std::min(std::max(columns, cell_bytes / piece_bytes / 8 * 8), shape.width);
    size = {divide_up(shape.width, columns), divide_up(shape.height, rows)};
}

TilingPlan plan_tiling(const Rotation& rotation) {
    TilingPlan best = Planner(rotation, rotation.memory).best();
    if (best.seconds == kNever) {
        std::size_t enough = round_up(rotation.memory + 1, 1 << 20);
        while (Planner(rotation, enough).best().seconds == kNever)
            enough = round_up(enough + enough / 8, 1 << 20);
        throw TooLittleMemory(enough);
    }
    for (std::size_t less = rotation.memory / 4 * 3; less >= 8 << 20; less = less / 4 * 3) {
        const TilingPlan plan = Planner(rotation, less).best();
        if (plan.seconds < best.seconds) best = plan;
    }
    return best;
}

}  // namespace pressfeed::io
