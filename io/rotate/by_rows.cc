// A half turn or a mirror keeps rows whole, so it streams.
#include <algorithm>
#include <cstring>

#include "io/rotate/areas.h"
#include "io/rotate/engine.h"
#include "io/rotate/kernels.h"

namespace pressfeed::io {
namespace {

/// The matrix in the input's order, in parts that are either whole rows or a stretch of one row.
class Parts {
public:
    struct Part {
        Shape shape;
        Area from;
        Area to;
        std::size_t skipped;  // Elements in its first input byte that belong to the part before.
    };

    Parts(const Rotation& rotation, std::size_t most_bytes)
        : job_(rotation),
          rows_(std::max<std::uint64_t>(1, most_bytes / job_.shape.row_bytes())),
          columns_(job_.shape.row_bytes() <= most_bytes ? job_.shape.width
                                                        : most_bytes / job_.shape.bits * 8),
          per_row_(divide_up(job_.shape.width, columns_)) {}

    [[nodiscard]] std::uint64_t count() const { return divide_up(job_.shape.height, rows_) * per_row_; }

    [[nodiscard]] Part operator[](std::uint64_t index) const {
        const Shape& whole = job_.shape;
        const std::uint64_t y = index / per_row_ * rows_;
        const std::uint64_t stretch = index % per_row_;
        const std::uint64_t out_x = (job_.turn.reverse_columns ? per_row_ - 1 - stretch : stretch) * columns_;
        const Shape shape{std::min(columns_, whole.width - out_x), std::min(rows_, whole.height - y),
                          whole.bits};
        const std::uint64_t x = job_.turn.reverse_columns ? whole.width - out_x - shape.width : out_x;
        const std::uint64_t out_y = job_.turn.reverse_rows ? whole.height - y - shape.height : y;
        const std::size_t skipped = x * whole.bits % 8 / whole.bits;
        const std::uint64_t stride = whole.row_bytes();
        return {shape,
                {job_.input_offset + y * stride + x * whole.bits / 8, whole.bytes_of(skipped + shape.width),
                 shape.height, stride},
                {job_.output_offset + out_y * stride + whole.bytes_of(out_x), shape.row_bytes(), shape.height,
                 stride},
                skipped};
    }

private:
    const Rotation& job_;
    std::uint64_t rows_;
    std::uint64_t columns_;
    std::uint64_t per_row_;
};

}  // namespace

void rotate_by_rows(const Rotation& rotation, const TilingPlan& plan, Bytes memory,
                    const Progress& progress) {
    const Parts parts(rotation, TilingPlan::area_bytes(plan.write_room) - Area::kMargin);
    std::optional<AreaReader> reader;
    if (!rotation.decode) {
        reader.emplace(*rotation.input, memory.first(plan.read_room), [&, next = std::uint64_t{0}]() mutable {
            return next < parts.count() ? std::optional(parts[next++].from) : std::nullopt;
        });
    }
    AreaWriter writer(*rotation.output, memory.subspan(plan.read_room, plan.write_room));
    std::uint64_t decoded = 0;
    for (std::uint64_t index = 0; index < parts.count(); ++index) {
        const Parts::Part part = parts[index];
        writer.write(part.to, [&, shape = part.shape](RowsOut out) {
            if (part.skipped > 0) {
                reverse_elements(shape.bits, reader->take().data, part.skipped + shape.width, shape.width,
                                 out.data);
            } else if (reader) {
                turn_in_memory(shape, rotation.turn, reader->take(), out);
            } else {
                out = out.reversed_if(rotation.turn.reverse_rows, shape.height);
                for (std::size_t y = 0; y < shape.height; ++y)
                    turn_in_memory({shape.width, 1, shape.bits}, rotation.turn, {rotation.decode(decoded++)},
                                   out.from(y, 0));
            }
        });
        progress(static_cast<double>(index + 1) / static_cast<double>(parts.count()));
    }
    writer.finish();
}

}  // namespace pressfeed::io
