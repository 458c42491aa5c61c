#include "rip/scale/edge_doubler.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/scale/edge_doubler.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {

// For each pixel, `rows` and `shifts` give two lines of four taps that cross there. The way on which the inks
// change less gets nearly all the weight, and where neither is clearly smoother they share it.
void blend_ways(const InkRows* const (&rows)[2][4], const std::ptrdiff_t (&shifts)[2][4],
                const std::array<Tone, kMaxInks>& fulls, std::size_t count, const InkRows& out) {
    const I16 d;
    const hn::Repartition<float, I16> real;
    for (std::size_t x = 0; x < count; x += kToneLanes) {
        Tones middles[kMaxInks][2];
        hn::Vec<U16> change[2] = {hn::Set(U16(), 16), hn::Set(U16(), 16)};
        for (std::size_t ink = 0; ink < kMaxInks; ++ink) {
            if (out[ink] == nullptr) continue;
#pragma GCC unroll 2
            for (std::size_t way = 0; way < 2; ++way) {
                Tones taps[4];
#pragma GCC unroll 4
                for (std::size_t i = 0; i < 4; ++i)
                    taps[i] = hn::LoadU(d, (*rows[way][i])[ink] + x + shifts[way][i]);
                const auto step = [&](int i) HWY_ATTR {
                    return hn::ShiftRight<4>(hn::BitCast(U16(), hn::Abs(hn::Sub(taps[i], taps[i + 1]))));
                };
                change[way] = hn::SaturatedAdd(change[way],
                                               hn::Add(hn::Add(step(0), step(2)), hn::ShiftLeft<1>(step(1))));
                middles[ink][way] = cubic(taps[0], taps[1], taps[2], taps[3], hn::Set(d, -2048),
                                          hn::Set(d, -18432), hn::Set(d, -2048), fulls[ink]);
            }
        }
        // IEEE arithmetic is exactly rounded, so these floats are the same on every processor.
        hn::Vec<I32> halves[2];
        for (int half = 0; half < 2; ++half) {
            const auto fourth_power = [&](hn::Vec<U16> words) HWY_ATTR {
                const auto pairs = hn::BitCast(I32(), words);
                const auto value = hn::ConvertTo(
                    real, hn::And(half == 0 ? pairs : hn::ShiftRight<16>(pairs), hn::Set(I32(), 0xffff)));
                return hn::Mul(hn::Mul(value, value), hn::Mul(value, value));
            };
            const auto first = fourth_power(change[0]);
            halves[half] = hn::ConvertTo(
                I32(),
                hn::Mul(hn::Div(first, hn::Add(first, fourth_power(change[1]))), hn::Set(real, 32767)));
        }
        const Tones second_weight = hn::BitCast(d, hn::Or(halves[0], hn::ShiftLeft<16>(halves[1])));
        for (std::size_t ink = 0; ink < kMaxInks; ++ink) {
            if (out[ink] != nullptr)
                hn::StoreU(blend(middles[ink][0], middles[ink][1], second_weight), d, out[ink] + x);
        }
    }
}

void alternate(const Tone* even, const Tone* odd, std::size_t count, Tone* out) {
    const auto load = [](const Tone* tones) HWY_ATTR { return hn::BitCast(U16(), hn::LoadU(I16(), tones)); };
    for (std::size_t x = 0; x < count; x += kToneLanes)
        hn::StoreInterleaved2(load(even + x), load(odd + x), U16(),
                              reinterpret_cast<std::uint16_t*>(out + 2 * x));
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {
namespace {

HWY_EXPORT(blend_ways);
HWY_EXPORT(alternate);

class EdgeDoubler final : public ToneRows {
public:
    EdgeDoubler(std::unique_ptr<ToneRows> source, Size size, InkSet inks, const Settings& settings)
        : source_(std::move(source)),
          size_(size),
          centres_(kKept, inks, size.width),
          between_(1, inks, size.width),
          doubled_(kKept, inks, std::size_t{2} * size.width) {
        for (std::size_t ink = 0; ink < settings.inks.size(); ++ink)
            fulls_[ink] = full_tone(settings.inks[ink].bits);
    }

    const InkRows& row(std::uint32_t row) override {
        return doubled_.get(row, [&](const InkRows& out) {
            const std::int64_t y = row / 2;
            const bool new_row = row % 2 == 1;
            const InkRows& between = between_.place(0).inks;
            // Centre x of row y lies half a pixel right of pixel x of row y, and half a pixel below.
            const InkRows* centres[4] = {};
            for (int i = 0; i < 4; ++i) centres[i] = &centre(new_row ? y : y + i - 2);
            const InkRows* pixels[4] = {};
            for (int i = 0; i < 4; ++i) pixels[i] = &pixel(new_row ? y + i - 1 : y);
            const InkRows* const* across = new_row ? centres : pixels;
            const InkRows* const* along = new_row ? pixels : centres;
            const std::ptrdiff_t first = new_row ? -2 : -1;
            blend({{across[0], across[1], across[2], across[3]}, {along[0], along[1], along[2], along[3]}},
                  {{first, first + 1, first + 2, first + 3}, {0, 0, 0, 0}}, between);
            for (std::size_t ink = 0; ink < kMaxInks; ++ink) {
                if (out[ink] == nullptr) continue;
                HWY_DYNAMIC_DISPATCH(alternate)
                ((new_row ? between : *pixels[0])[ink], (new_row ? *centres[0] : between)[ink], size_.width,
                 out[ink]);
                repeat_ends(out[ink], doubled(size_.width));
            }
        });
    }

private:
    const InkRows& pixel(std::int64_t y) {
        return source_->row(std::clamp<std::int64_t>(y, 0, size_.height - 1));
    }

    const InkRows& centre(std::int64_t y) {
        y = std::clamp<std::int64_t>(y, 0, size_.height - 1);
        return centres_.get(y, [&](const InkRows& out) {
            const InkRows* rows[4] = {&pixel(y - 1), &pixel(y), &pixel(y + 1), &pixel(y + 2)};
            blend({{rows[0], rows[1], rows[2], rows[3]}, {rows[0], rows[1], rows[2], rows[3]}},
                  {{-1, 0, 1, 2}, {2, 1, 0, -1}}, out);
            for (Tone* tones : out) repeat_ends(tones, size_.width);
        });
    }

    void blend(const InkRows* const (&rows)[2][4], const std::ptrdiff_t (&shifts)[2][4],
               const InkRows& out) const {
        HWY_DYNAMIC_DISPATCH(blend_ways)(rows, shifts, fulls_, size_.width, out);
    }

    std::unique_ptr<ToneRows> source_;
    Size size_;
    std::array<Tone, kMaxInks> fulls_{};
    Lines centres_;
    Lines between_;
    Lines doubled_;
};

}  // namespace

std::unique_ptr<ToneRows> double_along_edges(std::unique_ptr<ToneRows> source, Size size, InkSet inks,
                                             const Settings& settings) {
    return std::make_unique<EdgeDoubler>(std::move(source), size, inks, settings);
}

}  // namespace pressfeed::rip
#endif
