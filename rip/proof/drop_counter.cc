#include "rip/proof/drop_counter.h"

#include <algorithm>
#include <numeric>

#include "io/memory/memory.h"
#include "rip/tone.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/proof/drop_counter.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {

void add_to_columns(const DropCounter::NibbleSums& sums, const std::uint8_t* packed, std::size_t row_bytes,
                    std::size_t rows, std::uint16_t* columns) {
    const U8 d;
    const hn::Half<U8> half;
    const auto low = hn::LoadDup128(d, sums.data());
    const auto high = hn::LoadDup128(d, &sums[16]);
    std::size_t x = 0;
    for (; x + hn::Lanes(d) <= row_bytes; x += hn::Lanes(d)) {
        auto left = hn::LoadU(U16(), columns + x);
        auto right = hn::LoadU(U16(), columns + x + kToneLanes);
        for (std::size_t y = 0; y < rows; ++y) {
            const auto bytes = hn::LoadU(d, packed + y * row_bytes + x);
            const auto codes = hn::Add(hn::TableLookupBytes(low, hn::And(bytes, hn::Set(d, 15))),
                                       hn::TableLookupBytes(high, hn::ShiftRight<4>(bytes)));
            left = hn::Add(left, hn::PromoteTo(U16(), hn::LowerHalf(half, codes)));
            right = hn::Add(right, hn::PromoteTo(U16(), hn::UpperHalf(half, codes)));
        }
        hn::StoreU(left, U16(), columns + x);
        hn::StoreU(right, U16(), columns + x + kToneLanes);
    }
    for (; x < row_bytes; ++x) {
        for (std::size_t y = 0; y < rows; ++y) {
            const std::uint8_t byte = packed[y * row_bytes + x];
            columns[x] += sums[byte & 15] + sums[16 + (byte >> 4)];
        }
    }
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {

HWY_EXPORT(add_to_columns);

DropCounter::DropCounter(std::uint32_t width, int bits, std::uint32_t box, const Weights& weights)
    : row_bytes_(packed_bytes(width, bits)),
      box_bytes_(packed_bytes(box, bits)),
      parts_(std::max(1U, 8 / (box * bits))),
      columns_(parts_.size() * row_bytes_),
      sums_(io::divide_up(width, box)),
      taken_(sums_.size()) {
    for (int bit = 0; bit < 8; bit += std::min(bits, 4)) {
        NibbleSums& part = parts_[(7 - bit) * parts_.size() / 8];
        for (int nibble = 0; nibble < 16; ++nibble) {
            part[bit / 4 * 16 + nibble] +=
                bits == 8 ? nibble << bit : weights[nibble >> bit % 4 & ((1 << bits) - 1)];
        }
    }
}

void DropCounter::add(const std::uint8_t* packed, std::uint32_t rows) {
    constexpr std::uint32_t kRowsThatFit = 65535 / 255;
    constexpr std::uint32_t kRowsAtOnce = 16;  // More streams than this defeat the prefetcher.
    while (rows > 0) {
        const std::uint32_t count = std::min(rows, kRowsAtOnce);
        if (column_rows_ + count > kRowsThatFit) fold_columns();
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            HWY_DYNAMIC_DISPATCH(add_to_columns)
            (parts_[part], packed, row_bytes_, count, &columns_[part * row_bytes_]);
        }
        column_rows_ += count;
        packed += count * row_bytes_;
        rows -= count;
    }
}

std::span<const std::uint64_t> DropCounter::take() {
    fold_columns();
    taken_.swap(sums_);
    std::ranges::fill(sums_, 0);
    return taken_;
}

void DropCounter::fold_columns() {
    for (std::size_t part = 0; part < parts_.size(); ++part) {
        const std::uint16_t* column = &columns_[part * row_bytes_];
        const std::uint16_t* const end = column + row_bytes_;
        for (std::size_t box = part; box < sums_.size(); box += parts_.size()) {
            const std::uint16_t* next = column + std::min<std::size_t>(box_bytes_, end - column);
            sums_[box] = std::accumulate(column, next, sums_[box]);
            column = next;
        }
    }
    std::ranges::fill(columns_, 0);
    column_rows_ = 0;
}

}  // namespace pressfeed::rip
#endif
