#include <cstring>

#include "io/memory/memory.h"
#include "io/rotate/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/rotate/reverse.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pressfeed::io::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Block = hn::Full128<std::uint8_t>;

/// The shuffle that reverses as many elements as fit in a block.
HWY_INLINE hn::Vec<Block> reversing_order(std::size_t bytes) {
    HWY_ALIGN std::uint8_t order[16] = {};
    const std::size_t used = 16 / bytes * bytes;
    for (std::size_t i = 0; i < used; ++i) order[i] = used - bytes - i / bytes * bytes + i % bytes;
    return hn::Load(Block(), order);
}

void reverse_whole(std::size_t bytes, const std::uint8_t* end, std::size_t count, std::uint8_t* out) {
    std::size_t done = 0;
    const std::size_t total = count * bytes;
    if (bytes <= 16 && total >= 16) {
        const auto order = reversing_order(bytes);
        for (const std::size_t step = 16 / bytes * bytes; done + 16 <= total; done += step) {
            hn::StoreU(hn::TableLookupBytes(hn::LoadU(Block(), end - done - step), order), Block(),
                       out + done);
        }
    }
    for (; done < total; done += bytes) std::memcpy(out + done, end - done - bytes, bytes);
}

void reverse_bits(std::size_t bits, const std::uint8_t* in, std::size_t end, std::size_t count,
                  std::uint8_t* out) {
    HWY_ALIGN static constexpr std::uint8_t kReversedNibbles[3][16] = {
        {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15},
        {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15},
        {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    const std::uint8_t* nibbles = kReversedNibbles[bits / 2];
    const int unused = static_cast<int>(-(end * bits) % 8);  // In the last byte that is read.
    const std::size_t in_bytes = divide_up(end * bits, 8);
    const std::size_t out_bytes = divide_up(count * bits, 8);
    const Block d;
    const auto order = reversing_order(1);
    const auto table = hn::Load(d, nibbles);
    std::size_t done = 0;
    for (; done + 16 < out_bytes; done += 16) {
        const std::uint8_t* from = in + in_bytes - done - 16;
        const auto before = hn::ShiftLeft<1>(hn::ShiftLeftSame(hn::LoadU(d, from - 1), 7 - unused));
        const auto bytes =
            hn::TableLookupBytes(hn::Or(hn::ShiftRightSame(hn::LoadU(d, from), unused), before), order);
        const auto high = hn::TableLookupBytes(table, hn::And(bytes, hn::Set(d, 15)));
        hn::StoreU(hn::Or(hn::ShiftLeft<4>(high), hn::TableLookupBytes(table, hn::ShiftRight<4>(bytes))), d,
                   out + done);
    }
    for (; done < out_bytes; ++done) {
        const std::size_t at = in_bytes - done - 1;
        const unsigned byte = ((at > 0 ? in[at - 1] << 8 : 0) | in[at]) >> unused;
        out[done] = nibbles[byte & 15] << 4 | nibbles[byte >> 4 & 15];
    }
    out[out_bytes - 1] &= 0xff << -(count * bits) % 8;
}

}  // namespace

void reverse_elements(std::size_t bits, const std::uint8_t* in, std::size_t end, std::size_t count,
                      std::uint8_t* out) {
    if (bits < 8) return reverse_bits(bits, in, end, count, out);
    reverse_whole(bits / 8, in + end * (bits / 8), count, out);
}

}  // namespace pressfeed::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::io {

HWY_EXPORT(reverse_elements);

void reverse_elements(std::size_t bits, const std::uint8_t* in, std::size_t end, std::size_t count,
                      std::uint8_t* out) {
    HWY_DYNAMIC_DISPATCH(reverse_elements)(bits, in, end, count, out);
}

}  // namespace pressfeed::io
#endif
