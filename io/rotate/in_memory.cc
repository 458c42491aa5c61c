#include <algorithm>
#include <cstring>

#include "io/memory/memory.h"
#include "io/rotate/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/rotate/in_memory.cc"
#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pressfeed::io::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Wide = hn::ScalableTag<std::uint8_t>;

constexpr std::size_t kRunBytes = 256;  // Of an output row, from one block. An input row gives twice that.

HWY_INLINE void stream_lines(const std::uint8_t* from, std::size_t bytes, std::uint8_t* to) {
    for (std::size_t i = 0; i < bytes; i += hn::Lanes(Wide()))
        hn::Stream(hn::LoadU(Wide(), from + i), Wide(), to + i);
}

}  // namespace

// Memory is quick only in whole cache lines that are asked for early or never read. So each block is fetched
// while the one before is transposed, and goes out from a buffer by stores that pass the cache. What is
// left of a row's last line stays at the front of the buffer for the next block down.
void transpose_large(Shape shape, RowsIn in, RowsOut out) {
    const std::size_t line = elements_in_lines(shape.bits);
    const std::size_t rows = round_up(divide_up(8 * kRunBytes, shape.bits), line);
    const std::size_t columns =
        std::min<std::size_t>(round_up(divide_up(16 * kRunBytes, shape.bits), line), 512);
    const std::size_t slice = shape.bits < 8 ? line : 16;
    const std::size_t run = shape.bytes_of(rows);
    const auto buffer = hwy::AllocateAligned<std::uint8_t>(columns * (kCacheLine + run));
    const RowsOut staged{&buffer[kCacheLine], static_cast<std::ptrdiff_t>(kCacheLine + run)};

    for (std::size_t left = 0; left < shape.width; left += columns) {
        const std::size_t width = std::min(columns, shape.width - left);
        const std::size_t width_bytes = shape.bytes_of(width);
        for (std::size_t top = 0; top < shape.height; top += rows) {
            const std::size_t height = std::min(rows, shape.height - top);
            const std::size_t ahead = std::min(rows, shape.height - top - height);
            const RowsIn block = in.from(top, shape.bytes_of(left));
            std::size_t fetch_row = 0;
            std::size_t fetch_byte = 0;
            for (std::size_t x = 0; x < width; x += slice) {
                const std::size_t count = std::min(slice, width - x);
                transpose_block({count, height, shape.bits}, block.from(0, shape.bytes_of(x)),
                                staged.from(x, 0));
                for (std::size_t i = x; i < x + count; ++i) {
                    for (std::size_t n = 0; n <= run / kCacheLine && fetch_row < ahead; ++n) {
                        __builtin_prefetch(block.row(rows + fetch_row) + fetch_byte, 0, 2);
                        fetch_byte += kCacheLine;
                        if (fetch_byte < width_bytes + kCacheLine) continue;
                        fetch_byte = 0;
                        ++fetch_row;
                    }
                    std::uint8_t* to = out.row(left + i) + shape.bytes_of(top);
                    std::uint8_t* from = staged.row(i);
                    const std::size_t carried = reinterpret_cast<std::uintptr_t>(to) % kCacheLine;
                    if (top == 0 || ahead == 0) {
                        const std::size_t before = top == 0 ? 0 : carried;
                        std::memcpy(to - before, from - before, before + shape.bytes_of(height));
                    } else {
                        stream_lines(from - carried, run, to - carried);
                    }
                    std::memcpy(from - kCacheLine, from + run - kCacheLine, kCacheLine);
                }
            }
        }
    }
    hwy::FlushStream();
}

}  // namespace pressfeed::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::io {

// A smaller result is better left in the cache for whoever uses it.
constexpr std::size_t kLargeBytes = 4 << 20;

HWY_EXPORT(transpose_large);

void turn_in_memory(Shape shape, Turn turn, RowsIn in, RowsOut out) {
    in = in.reversed_if(turn.reverse_rows, shape.height);
    if (!turn.transpose) {
        for (std::size_t y = 0; y < shape.height; ++y) {
            if (turn.reverse_columns) {
                reverse_elements(shape.bits, in.row(y), shape.width, shape.width, out.row(y));
            } else {
                std::memcpy(out.row(y), in.row(y), shape.row_bytes());
                out.row(y)[shape.row_bytes() - 1] &= 0xff << -(shape.width * shape.bits) % 8;
            }
        }
        return;
    }
    out = out.reversed_if(turn.reverse_columns, shape.width);
    if (shape.bytes() >= kLargeBytes) return HWY_DYNAMIC_DISPATCH(transpose_large)(shape, in, out);
    const std::size_t columns = 512;
    const std::size_t rows = elements_in_lines(shape.bits);
    for (std::size_t x = 0; x < shape.width; x += columns) {
        const std::size_t width = std::min(columns, shape.width - x);
        for (std::size_t y = 0; y < shape.height; y += rows) {
            const RowsIn block = in.from(y, shape.bytes_of(x));
            for (std::size_t ahead = rows; ahead < std::min(2 * rows, shape.height - y); ++ahead) {
                for (std::size_t byte = 0; byte < shape.bytes_of(width) + kCacheLine; byte += kCacheLine)
                    __builtin_prefetch(block.row(ahead) + byte, 0, 2);
            }
            transpose_block({width, std::min(rows, shape.height - y), shape.bits}, block,
                            out.from(x, shape.bytes_of(y)));
        }
    }
}

}  // namespace pressfeed::io
#endif
