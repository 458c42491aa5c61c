#include "dataplane/band/row_format.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dataplane/band/row_format.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pressfeed::dataplane::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Is its own inverse.
void swap_and_invert(std::size_t word_bytes, std::uint8_t flip, Bytes row) {
    const hn::ScalableTag<std::uint8_t> d;
    const auto order = hn::Xor(hn::And(hn::Iota(d, 0), hn::Set(d, 15)), hn::Set(d, word_bytes - 1));
    std::size_t at = 0;
    for (; at + hn::Lanes(d) <= row.size(); at += hn::Lanes(d))
        hn::StoreU(hn::Xor(hn::TableLookupBytes(hn::LoadU(d, &row[at]), order), hn::Set(d, flip)), d,
                   &row[at]);
    for (; at < row.size(); at += word_bytes) {
        std::reverse(row.data() + at, row.data() + at + word_bytes);
        for (std::uint8_t& byte : row.subspan(at, word_bytes)) byte ^= flip;
    }
}

}  // namespace pressfeed::dataplane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::dataplane {

HWY_EXPORT(swap_and_invert);

void format_row(const RowFormat& format, std::size_t packed, Bytes row) {
    std::ranges::fill(row.subspan(packed), 0);
    unformat_row(format, row);
}

void unformat_row(const RowFormat& format, Bytes row) {
    if (format.word_bytes > 1 || format.inverted != 0)
        HWY_DYNAMIC_DISPATCH(swap_and_invert)(format.word_bytes, format.inverted != 0 ? 0xff : 0, row);
}

}  // namespace pressfeed::dataplane
#endif
