#include "rip/colour/colour_kernels.h"

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/colour/colour_kernels.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {
namespace {

using Samples = hn::Rebind<std::uint8_t, I16>;  // One byte for each lane of tones.

using Words = hn::Vec<U16>;

HWY_INLINE Words widen(hn::Vec<Samples> samples) {
    const auto wide = hn::PromoteTo(U16(), samples);
    return hn::Or(wide, hn::ShiftLeft<8>(wide));
}
HWY_INLINE Words widen(Words samples) { return samples; }

/// A vector of pixels, with each sample mapped onto 0..top, exactly at both ends.
template <class D, std::size_t kChannels>
HWY_INLINE void load_pixels(D d, const std::uint8_t* pixels, const int* tops, Words (&out)[kChannels]) {
    const auto* from = reinterpret_cast<const hn::TFromD<D>*>(pixels);
    hn::Vec<D> v[kChannels];
    if constexpr (kChannels == 1) v[0] = hn::LoadU(d, from);
    if constexpr (kChannels == 2) hn::LoadInterleaved2(d, from, v[0], v[1]);
    if constexpr (kChannels == 3) hn::LoadInterleaved3(d, from, v[0], v[1], v[2]);
    if constexpr (kChannels == 4) hn::LoadInterleaved4(d, from, v[0], v[1], v[2], v[3]);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kChannels; ++i)
        out[i] = hn::MulHigh(widen(v[i]), hn::Set(U16(), tops[i] + 1));
}

template <std::size_t kChannels, class D>
void split_row(D d, const int* tops, const std::uint8_t* pixels, std::size_t count, Tone* const* rows) {
    for (std::size_t x = 0; x < count; x += kToneLanes) {
        Words samples[kChannels];
        load_pixels(d, pixels + x * kChannels * sizeof(hn::TFromD<D>), tops, samples);
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kChannels; ++i)
            hn::StoreU(hn::BitCast(I16(), samples[i]), I16(), rows[i] + x);
    }
}

template <class D>
void split_depth(D d, std::size_t channel_count, const int* tops, const std::uint8_t* pixels,
                 std::size_t count, Tone* const* rows) {
    if (channel_count == 1) return split_row<1>(d, tops, pixels, count, rows);
    if (channel_count == 2) return split_row<2>(d, tops, pixels, count, rows);
    if (channel_count == 3) return split_row<3>(d, tops, pixels, count, rows);
    if (channel_count == 4) return split_row<4>(d, tops, pixels, count, rows);
    constexpr std::size_t kGroupBytes = 4 * sizeof(hn::TFromD<D>);
    HWY_ALIGN std::uint8_t group[2 * kChunkPixels * kGroupBytes] = {};
    for (std::size_t first = 0; first < channel_count; first += 4) {
        for (std::size_t x = 0; x < count; ++x)
            std::memcpy(&group[x * kGroupBytes], pixels + (x * channel_count + first) * (kGroupBytes / 4),
                        kGroupBytes);
        split_row<4>(d, tops + first, group, count, rows + first);
    }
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

    /// Splits places into a grid cell and a position in it, from 0 to 1 << kWeightBits inclusive.
    static HWY_INLINE Tones split(Words place, Tones& position) {
        const auto cell = hn::Min(hn::BitCast(I16(), hn::ShiftRight<kWeightBits>(place)), set(kPoints - 2));
        position = hn::Sub(hn::BitCast(I16(), place), hn::ShiftLeft<kWeightBits>(cell));
        return cell;
    }

    /// `table` says which three-axis table of a four-input grid to use.
    static HWY_INLINE void locate(Words first, Words second, Words third, Tones table, Tetrahedra& out) {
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

    static HWY_INLINE void interpolate(const void* edges, const Tetrahedra& in,
                                       Tones (&inks)[Grid::kOutputs]) {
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

// A whole chunk is located before any of it is interpolated, so that the offsets have left the store
// queue by the time they are loaded one by one.
template <std::size_t kInputs, bool kInterleaved>
void interpolate_row(const Grid& grid, const std::uint8_t* pixels, const Tone* const* places,
                     std::size_t count, const InkRows& out) {
    constexpr int kPoints = Grid::points(kInputs);
    using Axes = Interpolator<kPoints>;
    constexpr std::size_t kDarkerBytes = std::size_t{Axes::kRowBytes} * kPoints * kPoints;
    static constexpr int kTops[4] = {kLastPlace, kLastPlace, kLastPlace, kLastPlace};
    Tetrahedra located[kChunkVectors];
    Tones darkness[kChunkVectors];
    for (std::size_t start = 0; start < count; start += kChunkPixels) {
        const std::size_t vectors = std::min(kChunkVectors, io::divide_up(count - start, kToneLanes));
        for (std::size_t i = 0, x = start; i < vectors; ++i, x += kToneLanes) {
            Words in[kInputs];
            if constexpr (kInterleaved) load_pixels(Samples(), pixels + x * kInputs, kTops, in);
            for (std::size_t c = 0; !kInterleaved && c < kInputs; ++c)
                in[c] = hn::BitCast(U16(), hn::LoadU(I16(), places[c] + x));
            Axes::locate(in[0], in[1], in[2],
                         kInputs == 4 ? Axes::split(in[kInputs - 1], darkness[i]) : hn::Zero(I16()),
                         located[i]);
        }
        Tone* const* rows = out.data();
        for (const io::Memory& table : grid.tables()) {
            const std::uint8_t* edges = table.data();
            Tone* const to[Grid::kOutputs] = {rows[0] + start, rows[1] + start, rows[2] + start,
                                              rows[3] + start};
            rows += Grid::kOutputs;
            for (std::size_t i = 0; i < vectors; ++i) {
                Tones inks[Grid::kOutputs];
                Axes::interpolate(edges, located[i], inks);
                if constexpr (kInputs == 4) {
                    Tones darker[Grid::kOutputs];
                    Axes::interpolate(edges + kDarkerBytes, located[i], darker);
                    // A whole weight, 32768, exists only as a negative 16-bit number.
                    const Tones minus = hn::Neg(hn::ShiftLeft<15 - Axes::kWeightBits>(darkness[i]));
                    for (std::size_t ink = 0; ink < Grid::kOutputs; ++ink)
                        inks[ink] =
                            hn::Add(inks[ink], hn::MulFixedPoint15(hn::Sub(inks[ink], darker[ink]), minus));
                }
                for (std::size_t ink = 0; ink < Grid::kOutputs; ++ink)
                    hn::StoreU(inks[ink], I16(), to[ink] + i * kToneLanes);
            }
        }
    }
}

}  // namespace

void split_samples(const Pixels& format, const int* tops, const std::uint8_t* pixels, std::size_t count,
                   Tone* const* rows) {
    if (format.deep) return split_depth(U16(), format.pixel_channels(), tops, pixels, count, rows);
    split_depth(Samples(), format.pixel_channels(), tops, pixels, count, rows);
}

void interpolate(const Grid& grid, const std::uint8_t* pixels, const Tone* const* places, std::size_t count,
                 const InkRows& out) {
    if (grid.inputs() == 3)
        return (pixels != nullptr ? interpolate_row<3, true> : interpolate_row<3, false>)(grid, pixels,
                                                                                          places, count, out);
    (pixels != nullptr ? interpolate_row<4, true> : interpolate_row<4, false>)(grid, pixels, places, count,
                                                                               out);
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {

HWY_EXPORT(split_samples);
HWY_EXPORT(interpolate);

void split_samples(const Pixels& format, const int* tops, const std::uint8_t* pixels, std::size_t count,
                   Tone* const* rows) {
    HWY_DYNAMIC_DISPATCH(split_samples)(format, tops, pixels, count, rows);
}

void interpolate(const Grid& grid, const std::uint8_t* pixels, const Tone* const* places, std::size_t count,
                 const InkRows& out) {
    HWY_DYNAMIC_DISPATCH(interpolate)(grid, pixels, places, count, out);
}

}  // namespace pressfeed::rip
#endif
