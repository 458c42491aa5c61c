#include <algorithm>
#include <cstring>

#include "io/memory/memory.h"
#include "io/rotate/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/rotate/transpose.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pressfeed::io::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Wide = hn::ScalableTag<std::uint8_t>;
using Block = hn::Full128<std::uint8_t>;

/// Fills each 128-bit block of a vector from a place `step` further on.
template <class D>
HWY_INLINE hn::Vec<D> load_spaced(D d, const std::uint8_t* from, std::ptrdiff_t step) {
    constexpr std::ptrdiff_t kBlocks = hn::MaxLanes(D()) / 16;
    if constexpr (kBlocks == 1) {
        return hn::LoadU(d, from);
    } else {
        const hn::Half<D> half;
        return hn::Combine(d, load_spaced(half, from + kBlocks / 2 * step, step),
                           load_spaced(half, from, step));
    }
}

/// In each block, transposes the square of elements whose rows are `v`, by repeated perfect shuffles.
template <class D, std::size_t kSide>
HWY_INLINE void transpose_square(D d, hn::Vec<D> (&v)[kSide]) {
    const hn::Repartition<hwy::UnsignedFromSize<16 / kSide>, D> elements;
#pragma GCC unroll 4
    for (std::size_t round = 1; round < kSide; round *= 2) {
        hn::Vec<D> next[kSide];
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kSide / 2; ++i) {
            const auto a = hn::BitCast(elements, v[i]);
            const auto b = hn::BitCast(elements, v[i + kSide / 2]);
            next[2 * i] = hn::BitCast(d, hn::InterleaveLower(elements, a, b));
            next[2 * i + 1] = hn::BitCast(d, hn::InterleaveUpper(elements, a, b));
        }
#pragma GCC unroll 16
        for (std::size_t i = 0; i < kSide; ++i) v[i] = next[i];
    }
}

HWY_INLINE void transpose_singly(std::size_t bytes, std::size_t width, std::size_t height, RowsIn in,
                                 RowsOut out) {
    for (std::size_t x = 0; x < width; ++x) {
        for (std::size_t y = 0; y < height; ++y)
            std::memcpy(out.row(x) + y * bytes, in.row(y) + x * bytes, bytes);
    }
}

/// A vector's blocks come from squares that lie under each other, so every store is a whole vector.
template <std::size_t kBytes, class D = Wide>
void transpose_powers(std::size_t width, std::size_t height, RowsIn in, RowsOut out) {
    constexpr std::size_t kSide = 16 / kBytes;
    constexpr std::size_t kRows = hn::MaxLanes(D()) / kBytes;
    if constexpr (kRows > kSide) {
        if (height < kRows) return transpose_powers<kBytes, Block>(width, height, in, out);
    }
    if (width < kSide || height < kRows) return transpose_singly(kBytes, width, height, in, out);
    // At a ragged edge the last step overlaps the one before.
    for (std::size_t top = 0; top < height; top += kRows) {
        const std::size_t y = std::min(top, height - kRows);
        for (std::size_t left = 0; left < width; left += kSide) {
            const std::size_t x = std::min(left, width - kSide);
            hn::Vec<D> v[kSide];
#pragma GCC unroll 16
            for (std::size_t i = 0; i < kSide; ++i)
                v[i] = load_spaced(D(), in.row(y + i) + x * kBytes, in.stride * std::ptrdiff_t{kSide});
            transpose_square(D(), v);
#pragma GCC unroll 16
            for (std::size_t i = 0; i < kSide; ++i) hn::StoreU(v[i], D(), out.row(x + i) + y * kBytes);
        }
    }
}

/// Elements of 3 or 6 bytes are spread to 4 or 8, transposed and closed up again. A whole store runs
/// 4 bytes into the next square, so the last one in a row is cut short.
template <std::size_t kBytes>
void transpose_triples(std::size_t width, std::size_t height, RowsIn in, RowsOut out) {
    constexpr std::size_t kSide = 12 / kBytes;
    constexpr std::size_t kPadded = 16 / kSide;
    HWY_ALIGN std::uint8_t order[2][16] = {};
    for (std::size_t i = 0; i < 12; ++i) {
        order[1][i] = i / kBytes * kPadded + i % kBytes;
        order[0][order[1][i]] = i;
    }
    const auto spread = hn::Load(Block(), order[0]);
    const auto close = hn::Load(Block(), order[1]);
    const auto move = [=](RowsIn from, RowsOut to, auto stored) HWY_ATTR {
        hn::Vec<Block> v[kSide];
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kSide; ++i)
            v[i] = hn::TableLookupBytes(hn::LoadU(Block(), from.row(i)), spread);
        transpose_square(Block(), v);
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kSide; ++i) {
            const auto closed = hn::TableLookupBytes(v[i], close);
            std::memcpy(to.row(i), &closed, stored);
        }
    };
    if (width < kSide || height < kSide) return transpose_singly(kBytes, width, height, in, out);
    for (std::size_t left = 0; left < width; left += kSide) {
        const std::size_t x = std::min(left, width - kSide);
        std::size_t y = 0;
        for (; y * kBytes + 16 <= height * kBytes; y += kSide)
            move(in.from(y, x * kBytes), out.from(x, y * kBytes), std::integral_constant<std::size_t, 16>());
        for (; y < height; y += kSide) {
            const std::size_t last = std::min(y, height - kSide);
            move(in.from(last, x * kBytes), out.from(x, last * kBytes),
                 std::integral_constant<std::size_t, 12>());
        }
    }
}

/// Transposes the elements within each byte of kSide rows. Bit `kShift` and those above change places
/// first, then ever smaller groups.
template <std::size_t kSide, int kShift = 4>
HWY_INLINE void transpose_within_bytes(hn::Vec<Wide> (&v)[kSide]) {
    constexpr std::size_t kApart = kShift * kSide / 8;
    if constexpr (kApart > 0) {
        const auto low = hn::Set(Wide(), 0xff / ((1 << kShift) + 1));
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kSide; ++i) {
            if ((i & kApart) != 0) continue;
            const auto differing = hn::And(hn::Xor(v[i], hn::ShiftRight<kShift>(v[i | kApart])), low);
            v[i] = hn::Xor(v[i], differing);
            v[i | kApart] = hn::Xor(v[i | kApart], hn::ShiftLeft<kShift>(differing));
        }
        transpose_within_bytes<kSide, kShift / 2>(v);
    }
}

/// With kSide elements to a byte: once they are transposed within bytes, every kSide-th output row is a
/// transposition of whole bytes.
template <std::size_t kSide>
void transpose_bits(std::size_t width, std::size_t height, RowsIn in, RowsOut out) {
    constexpr std::size_t kStep = kCacheLine * kSide;
    HWY_ALIGN std::uint8_t planes[kSide][kCacheLine * kCacheLine];
    for (std::size_t top = 0; top < height; top += kStep) {
        const std::size_t groups = divide_up(std::min(kStep, height - top), kSide);
        for (std::size_t left = 0; left < width; left += kStep) {
            const std::size_t columns = std::min(kStep, width - left);
            for (std::size_t group = 0; group < groups; ++group) {
                for (std::size_t byte = 0; byte * kSide < columns; byte += hn::Lanes(Wide())) {
                    hn::Vec<Wide> v[kSide];
#pragma GCC unroll 8
                    for (std::size_t i = 0; i < kSide; ++i) {
                        const std::size_t y = top + group * kSide + i;
                        v[i] = y < height ? hn::LoadU(Wide(), in.row(y) + left / kSide + byte)
                                          : hn::Zero(Wide());
                    }
                    transpose_within_bytes(v);
#pragma GCC unroll 8
                    for (std::size_t i = 0; i < kSide; ++i)
                        hn::Store(v[i], Wide(), &planes[i][group * kCacheLine + byte]);
                }
            }
            for (std::size_t i = 0; i < std::min(kSide, columns); ++i) {
                transpose_powers<1>(divide_up(columns - i, kSide), groups, {planes[i], kCacheLine},
                                    {out.row(left + i) + top / kSide, out.stride * std::ptrdiff_t{kSide}});
            }
        }
    }
}

}  // namespace

void transpose_block(Shape shape, RowsIn in, RowsOut out) {
    const auto [width, height, bits] = shape;
    switch (bits) {
        case 1: return transpose_bits<8>(width, height, in, out);
        case 2: return transpose_bits<4>(width, height, in, out);
        case 4: return transpose_bits<2>(width, height, in, out);
        case 8: return transpose_powers<1>(width, height, in, out);
        case 16: return transpose_powers<2>(width, height, in, out);
        case 24: return transpose_triples<3>(width, height, in, out);
        case 32: return transpose_powers<4>(width, height, in, out);
        case 48: return transpose_triples<6>(width, height, in, out);
        case 64: return transpose_powers<8>(width, height, in, out);
        default: return transpose_singly(bits / 8, width, height, in, out);
    }
}

}  // namespace pressfeed::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::io {

HWY_EXPORT(transpose_block);

void transpose_block(Shape shape, RowsIn in, RowsOut out) {
    HWY_DYNAMIC_DISPATCH(transpose_block)(shape, in, out);
}

}  // namespace pressfeed::io
#endif
