// Helpers for kernels that treat each 128-bit block of a vector as its own small vector.
// Highway compiles this once for each instruction set, hence the toggling guard.
#if defined(PRESSFEED_RIP_SIMD_BLOCKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PRESSFEED_RIP_SIMD_BLOCKS_INL_H
#undef PRESSFEED_RIP_SIMD_BLOCKS_INL_H
#else
#define PRESSFEED_RIP_SIMD_BLOCKS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using I16 = hn::ScalableTag<std::int16_t>;
using U16 = hn::ScalableTag<std::uint16_t>;
using I32 = hn::ScalableTag<std::int32_t>;
using U8 = hn::ScalableTag<std::uint8_t>;
using Tones = hn::Vec<I16>;

constexpr std::size_t kToneLanes = hn::MaxLanes(I16());

/// Loads block b of the result from `base + offsets[b * stride]`, in bytes. On current processors this
/// is several times faster than a gather of the same data.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const void* base, const std::int32_t* offsets, std::size_t stride) {
    using Lane = hn::TFromD<D>;
    constexpr std::size_t kBlocks = hn::MaxLanes(D()) * sizeof(Lane) / 16;
    if constexpr (kBlocks == 1) {
        return hn::LoadU(d, reinterpret_cast<const Lane*>(static_cast<const char*>(base) + offsets[0]));
    } else {
        const hn::Half<D> half;
        return hn::Combine(d, load_blocks(half, base, offsets + kBlocks / 2 * stride, stride),
                           load_blocks(half, base, offsets, stride));
    }
}

/// Replaces `a` and `b` with the interleaved lower and upper halves of their blocks, in units of `Unit`.
template <typename Unit>
HWY_INLINE void interleave(Tones& a, Tones& b) {
    const hn::ScalableTag<Unit> d;
    const auto first = hn::BitCast(d, a);
    const auto second = hn::BitCast(d, b);
    a = hn::BitCast(I16(), hn::InterleaveLower(d, first, second));
    b = hn::BitCast(I16(), hn::InterleaveUpper(d, first, second));
}

/// In each block, transposes the 4 x 4 matrix of 32-bit lanes whose rows are a, b, c and d.
HWY_INLINE void transpose_pairs(Tones& a, Tones& b, Tones& c, Tones& d) {
    interleave<std::uint32_t>(a, b);
    interleave<std::uint32_t>(c, d);
    interleave<std::uint64_t>(a, c);
    interleave<std::uint64_t>(b, d);
    const Tones third = b;
    b = c;
    c = third;
}

/// Goes `weight` / 32768 of the way from `from` to `to`. The result never leaves that range.
HWY_INLINE Tones blend(Tones from, Tones to, Tones weight) {
    return hn::Add(from, hn::MulFixedPoint15(hn::Sub(to, from), weight));
}

/// A cubic between `b` and `c`, kept from 0 to `full`. The weights are those of CubicWeights.
HWY_INLINE Tones cubic(Tones a, Tones b, Tones c, Tones d, Tones of_a, Tones minus_of_c, Tones of_d,
                       std::int16_t full) {
    const Tones between = hn::Add(b, hn::MulFixedPoint15(hn::Sub(b, c), minus_of_c));
    const Tones bend =
        hn::Add(hn::MulFixedPoint15(hn::Sub(a, b), of_a), hn::MulFixedPoint15(hn::Sub(d, b), of_d));
    return hn::Min(hn::Max(hn::SaturatedAdd(between, bend), hn::Zero(I16())), hn::Set(I16(), full));
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
