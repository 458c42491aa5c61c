#include "rip/colour/colour_kernels.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/colour/colour_kernels.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {
namespace {

using Samples = hn::Rebind<std::uint8_t, I16>;  // One byte for each lane of tones.

/// Maps 0..255 onto 0..top, exactly at both ends.
HWY_INLINE hn::Vec<U16> rescale(hn::Vec<Samples> samples, int top) {
    const auto wide = hn::PromoteTo(U16(), samples);
    return hn::MulHigh(hn::Or(wide, hn::ShiftLeft<8>(wide)), hn::Set(U16(), top + 1));
}

HWY_INLINE hn::Vec<I32> multiply_pairs(Tones a, Tones b) {
    auto odd = hn::Zero(I32());
    const auto even = hn::ReorderWidenMulAccumulate(I32(), a, b, hn::Zero(I32()), odd);
    return hn::RearrangeToOddPlusEven(even, odd);
}

/// A vector of pixels, each as the two grid edges that enclose it and their ends' weights.
/// Index [edge][half] holds pixels 0-3 or 4-7 of each block.
struct Tetrahedra {
    HWY_ALIGN std::int32_t offsets[2][2][kToneLanes / 2];
    Tones weights[2][2];
};

template <int kPoints>
struct Interpolator {
    static constexpr int kWeightBits = 15 - std::countr_zero(unsigned{kPoints - 1});
    static constexpr int kRowBytes = kPoints * 3 * Grid::kEdgeBytes;

    /// Splits samples into a grid cell and a position in it, from 0 to 1 << kWeightBits inclusive.
    static HWY_INLINE Tones split(hn::Vec<Samples> samples, Tones& position) {
        const auto place = rescale(samples, 32768);
        const auto cell = hn::Min(hn::BitCast(I16(), hn::ShiftRight<kWeightBits>(place)), set(kPoints - 2));
        position = hn::Sub(hn::BitCast(I16(), place), hn::ShiftLeft<kWeightBits>(cell));
        return cell;
    }

    /// `table` says which three-axis table of a four-input grid to use.
    static HWY_INLINE void locate(hn::Vec<Samples> first, hn::Vec<Samples> second, hn::Vec<Samples> third,
                                  Tones table, Tetrahedra& out) {
        Tones x, y, z;
        Tones row = hn::Add(hn::Mul(table, set(kPoints)), split(first, x));
        row = hn::Add(hn::Mul(row, set(kPoints)), split(second, y));
        const Tones column = hn::Mul(split(third, z), set(3));

        // The path through the cell starts along the axis of the largest position and ends along that
        // of the smallest. Where positions tie, the corner between them weighs nothing.
        const Tones most = hn::Max(x, hn::Max(y, z));
        const Tones least = hn::Min(x, hn::Min(y, z));
        const Tones middle = hn::Xor(hn::Xor3(x, y, z), hn::Xor(most, least));
        const Tones start = pick(most, x, y, 0, 1, 2);
        add_edge(row, hn::Add(column, start), hn::Sub(set(1 << kWeightBits), most), hn::Sub(most, middle), 0,
                 out);
        add_edge(hn::Add(row, pick(least, x, y, 1, kPoints, kPoints + 1)),
                 hn::Add(column, pick(least, x, y, 3, 4, 2)), hn::Sub(middle, least), least, 1, out);
    }

    static HWY_INLINE void interpolate(const void* edges, const Tetrahedra& in, Tones (&inks)[kInkCount]) {
        inks[0] = join(weigh<0, 0>(edges, in), weigh<0, 1>(edges, in));
        inks[1] = join(weigh<0, 2>(edges, in), weigh<0, 3>(edges, in));
        inks[2] = join(weigh<1, 0>(edges, in), weigh<1, 1>(edges, in));
        inks[3] = join(weigh<1, 2>(edges, in), weigh<1, 3>(edges, in));
        transpose_pairs(inks[0], inks[1], inks[2], inks[3]);
    }

private:
    static HWY_INLINE Tones set(int value) { return hn::Set(I16(), static_cast<Tone>(value)); }

    static HWY_INLINE Tones pick(Tones value, Tones x, Tones y, int if_x, int if_y, int if_z) {
        return hn::IfThenElse(hn::Eq(value, x), set(if_x),
                              hn::IfThenElse(hn::Eq(value, y), set(if_y), set(if_z)));
    }

    static HWY_INLINE void add_edge(Tones row, Tones column, Tones near, Tones far, int edge,
                                    Tetrahedra& out) {
        const Tones strides = hn::OddEven(set(Grid::kEdgeBytes), set(kRowBytes));
        interleave<std::int16_t>(row, column);
        hn::Store(multiply_pairs(row, strides), I32(), out.offsets[edge][0]);
        hn::Store(multiply_pairs(column, strides), I32(), out.offsets[edge][1]);
        interleave<std::int16_t>(near, far);
        out.weights[edge][0] = near;
        out.weights[edge][1] = far;
    }

    /// In each block, the four weighted inks of one pixel.
    template <int kHalf, int kPixel>
    static HWY_INLINE hn::Vec<I32> weigh(const void* edges, const Tetrahedra& in) {
        auto sum = hn::Zero(I32());
#pragma GCC unroll 2
        for (int edge = 0; edge < 2; ++edge) {
            const auto weights = hn::Broadcast<kPixel>(hn::BitCast(I32(), in.weights[edge][kHalf]));
            const Tones ends = load_blocks(I16(), edges, &in.offsets[edge][kHalf][kPixel], 4);
            sum = hn::Add(sum, multiply_pairs(ends, hn::BitCast(I16(), weights)));
        }
        return sum;
    }

    /// Drops the weights' fraction and puts two pixels side by side. Rounding down keeps the ink limit.
    static HWY_INLINE Tones join(hn::Vec<I32> even, hn::Vec<I32> odd) {
        return hn::OddEven(hn::BitCast(I16(), hn::ShiftLeft<16 - kWeightBits>(odd)),
                           hn::BitCast(I16(), hn::ShiftRight<kWeightBits>(even)));
    }
};

constexpr std::size_t kChunkVectors = kChunkPixels / kToneLanes;

}  // namespace

void look_up_grey(const ToneCurve& curve, const std::uint8_t* pixels, std::size_t count, Tone* out) {
    const I32 d;
    const hn::Rebind<Tone, I32> narrow;
    for (std::size_t x = 0; x < count; x += hn::Lanes(d)) {
        const auto grey = hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint8_t, I32>(), pixels + x));
        hn::StoreU(hn::DemoteTo(narrow, hn::GatherIndex(d, curve.data(), grey)), narrow, out + x);
    }
}

// A whole chunk is located before any of it is interpolated, so that the offsets have left the store
// queue by the time they are loaded one by one.
void interpolate_rgb(const Grid& grid, const std::uint8_t* pixels, std::size_t count, const InkRows& out) {
    using Rgb = Interpolator<Grid::kRgbPoints>;
    const void* edges = grid.edges();
    Tetrahedra located[kChunkVectors];
    for (std::size_t x = 0; x < count;) {
        for (Tetrahedra& tetrahedra : located) {
            hn::Vec<Samples> red, green, blue;
            hn::LoadInterleaved3(Samples(), pixels, red, green, blue);
            Rgb::locate(red, green, blue, hn::Zero(I16()), tetrahedra);
            pixels += 3 * kToneLanes;
        }
        for (const Tetrahedra& tetrahedra : located) {
            Tones inks[kInkCount];
            Rgb::interpolate(edges, tetrahedra, inks);
            for (int ink = 0; ink < kInkCount; ++ink) hn::StoreU(inks[ink], I16(), out[ink] + x);
            x += kToneLanes;
        }
    }
}

void interpolate_cmyk(const Grid& grid, const std::uint8_t* pixels, std::size_t count, const InkRows& out) {
    using Cmyk = Interpolator<Grid::kCmykPoints>;
    const auto* edges = static_cast<const std::uint8_t*>(grid.edges());
    const auto* darker_edges = edges + std::size_t{Cmyk::kRowBytes} * Grid::kCmykPoints * Grid::kCmykPoints;
    Tetrahedra located[kChunkVectors];
    Tones darkness[kChunkVectors];
    for (std::size_t x = 0; x < count;) {
        for (std::size_t i = 0; i < kChunkVectors; ++i, pixels += 4 * kToneLanes) {
            hn::Vec<Samples> cyan, magenta, yellow, black;
            hn::LoadInterleaved4(Samples(), pixels, cyan, magenta, yellow, black);
            Cmyk::locate(cyan, magenta, yellow, Cmyk::split(black, darkness[i]), located[i]);
        }
        for (std::size_t i = 0; i < kChunkVectors; ++i, x += kToneLanes) {
            Tones lighter[kInkCount];
            Tones darker[kInkCount];
            Cmyk::interpolate(edges, located[i], lighter);
            Cmyk::interpolate(darker_edges, located[i], darker);
            // A whole weight, 32768, exists only as a negative 16-bit number.
            const Tones minus = hn::Neg(hn::ShiftLeft<15 - Cmyk::kWeightBits>(darkness[i]));
            for (int ink = 0; ink < kInkCount; ++ink) {
                const Tones step = hn::MulFixedPoint15(hn::Sub(lighter[ink], darker[ink]), minus);
                hn::StoreU(hn::Add(lighter[ink], step), I16(), out[ink] + x);
            }
        }
    }
}

void pass_cmyk(Tone full, const std::uint8_t* pixels, std::size_t count, const InkRows& out) {
    for (std::size_t x = 0; x < count; x += kToneLanes) {
        hn::Vec<Samples> inks[kInkCount];
        hn::LoadInterleaved4(Samples(), pixels + 4 * x, inks[0], inks[1], inks[2], inks[3]);
        for (int ink = 0; ink < kInkCount; ++ink) {
            hn::StoreU(hn::BitCast(I16(), rescale(inks[ink], full)), I16(), out[ink] + x);
        }
    }
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {

HWY_EXPORT(look_up_grey);
HWY_EXPORT(interpolate_rgb);
HWY_EXPORT(interpolate_cmyk);
HWY_EXPORT(pass_cmyk);

void look_up_grey(const ToneCurve& curve, const std::uint8_t* pixels, std::size_t count, Tone* out) {
    HWY_DYNAMIC_DISPATCH(look_up_grey)(curve, pixels, count, out);
}

void interpolate_rgb(const Grid& grid, const std::uint8_t* pixels, std::size_t count, const InkRows& out) {
    HWY_DYNAMIC_DISPATCH(interpolate_rgb)(grid, pixels, count, out);
}

void interpolate_cmyk(const Grid& grid, const std::uint8_t* pixels, std::size_t count, const InkRows& out) {
    HWY_DYNAMIC_DISPATCH(interpolate_cmyk)(grid, pixels, count, out);
}

void pass_cmyk(Tone full, const std::uint8_t* pixels, std::size_t count, const InkRows& out) {
    HWY_DYNAMIC_DISPATCH(pass_cmyk)(full, pixels, count, out);
}

}  // namespace pressfeed::rip
#endif
