#include "rip/ink/tone_map.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/ink/tone_map.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {
namespace {

/// `in` times `scale` / 32768, rounded down.
HWY_INLINE Tones scaled(Tones in, std::uint16_t scale) {
    return hn::BitCast(I16(), hn::MulHigh(hn::ShiftLeft<1>(hn::BitCast(U16(), in)), hn::Set(U16(), scale)));
}

template <typename Combine>
HWY_INLINE void combine(const Tone* other, std::size_t count, Tone* row, Combine function) {
    for (std::size_t x = 0; x < count; x += kToneLanes)
        hn::StoreU(function(hn::LoadU(I16(), row + x), hn::LoadU(I16(), other + x)), I16(), row + x);
}

}  // namespace

void map_straight(std::uint16_t scale, const Tone* in, std::size_t count, Tone* out) {
    for (std::size_t x = 0; x < count; x += kToneLanes)
        hn::StoreU(scaled(hn::LoadU(I16(), in + x), scale), I16(), out + x);
}

void map_by_steps(const std::int32_t* steps, const Tone* in, std::size_t count, Tone* out) {
    const I32 d;
    const hn::Rebind<Tone, I32> narrow;
    for (std::size_t x = 0; x < count; x += hn::Lanes(d)) {
        const auto amount = hn::PromoteTo(d, hn::LoadU(narrow, in + x));
        const auto step = hn::GatherIndex(d, steps, hn::ShiftRight<ToneMap::kStepBits>(amount));
        const auto within = hn::And(amount, hn::Set(d, (1 << ToneMap::kStepBits) - 1));
        const auto rise = hn::ShiftRight<ToneMap::kStepBits>(hn::Mul(hn::ShiftRight<16>(step), within));
        hn::StoreU(hn::DemoteTo(narrow, hn::Add(hn::And(step, hn::Set(d, 0xffff)), rise)), narrow, out + x);
    }
}

// Sixteen shuffles of 16 entries each beat a gather several times over. Two vectors share them.
void map_by_byte(const std::uint8_t* table, const Tone* in, std::size_t count, Tone* out) {
    const U8 d;
    const auto low_bytes = hn::Set(U16(), 0xff);
    for (std::size_t x = 0; x < count; x += 2 * kToneLanes) {
        const auto first = hn::BitCast(U16(), hn::LoadU(I16(), in + x));
        const auto second = hn::BitCast(U16(), hn::LoadU(I16(), in + x + kToneLanes));
        auto samples = hn::BitCast(d, hn::Or(hn::And(hn::ShiftRight<7>(first), low_bytes),
                                             hn::AndNot(low_bytes, hn::ShiftLeft<1>(second))));
        auto low = hn::Zero(d);
        auto high = hn::Zero(d);
#pragma GCC unroll 16
        for (std::size_t part = 0; part < 256; part += 16, samples = hn::Sub(samples, hn::Set(d, 16))) {
            // A sample that is not in this part gets its top bit set, and picks zero.
            const auto index = hn::SaturatedAdd(samples, hn::Set(d, 0x70));
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
            const auto picks = index;
#else
            const auto picks = hn::And(index, hn::Set(d, 0x8f));
#endif
            low = hn::Or(low, hn::TableLookupBytesOr0(hn::LoadDup128(d, table + part), picks));
            high = hn::Or(high, hn::TableLookupBytesOr0(hn::LoadDup128(d, table + 256 + part), picks));
        }
        const auto lows = hn::BitCast(U16(), low);
        const auto highs = hn::BitCast(U16(), high);
        hn::StoreU(hn::BitCast(I16(), hn::OrAnd(hn::ShiftLeft<8>(highs), lows, low_bytes)), I16(), out + x);
        hn::StoreU(hn::BitCast(I16(), hn::Or(hn::ShiftRight<8>(lows), hn::AndNot(low_bytes, highs))), I16(),
                   out + x + kToneLanes);
    }
}

void overprint(const Tone* tint, std::uint16_t share, std::size_t count, Tone* row) {
    const Tones solid = hn::Set(I16(), kSolid);
    combine(tint, count, row, [=](Tones under, Tones over) HWY_ATTR {
        over = scaled(over, share);
        // Adding 1/256 makes it a fraction of 32768.
        const Tones fraction = hn::SaturatedAdd(over, hn::ShiftRight<8>(hn::Add(over, hn::Set(I16(), 127))));
        return hn::Max(over, hn::Add(under, hn::MulFixedPoint15(hn::Sub(solid, under), fraction)));
    });
}

void take_larger(const Tone* other, std::size_t count, Tone* row) {
    combine(other, count, row, [](Tones a, Tones b) HWY_ATTR { return hn::Max(a, b); });
}

void take_smaller(const Tone* other, std::size_t count, Tone* row) {
    combine(other, count, row, [](Tones a, Tones b) HWY_ATTR { return hn::Min(a, b); });
}

void cover(const Tone* other, std::size_t count, Tone* row) {
    combine(other, count, row, [](Tones own, Tones ink) HWY_ATTR {
        return hn::IfThenElse(hn::Gt(ink, hn::Zero(I16())), hn::Set(I16(), kSolid), own);
    });
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {
namespace {

HWY_EXPORT(map_straight);
HWY_EXPORT(map_by_steps);
HWY_EXPORT(map_by_byte);
HWY_EXPORT(overprint);
HWY_EXPORT(take_larger);
HWY_EXPORT(take_smaller);
HWY_EXPORT(cover);

/// The least factor, of 32768, that takes kSolid to `tone`.
std::uint16_t scale_to(std::int32_t tone) { return (tone * 32768 + kSolid - 1) / kSolid; }

}  // namespace

ToneMap::ToneMap(const std::function<double(double)>& function, Tone full) : by_byte_(512) {
    constexpr int kSteps = kSolid >> kStepBits;
    std::vector<std::int32_t> tones(kSteps + 2);
    bool straight = true;
    const double end = function(1);
    for (int step = 0; step <= kSteps; ++step) {
        const double amount = static_cast<double>(step) / kSteps;
        const double result = function(amount);
        straight = straight && std::abs(result - amount * end) < 1e-6;
        tones[step] = static_cast<std::int32_t>(std::lround(result * full));
    }
    scale_ = scale_to(tones[kSteps]);
    if (straight) return;
    for (int step = 0; step <= kSteps; ++step)
        steps_.push_back((tones[step + 1] - tones[step]) * 65536 + tones[step]);
    for (int sample = 0; sample < 256; ++sample) {
        by_byte_[sample] = tones[sample * kSteps / 255];
        by_byte_[256 + sample] = tones[sample * kSteps / 255] >> 8;
    }
}

std::optional<Tone> ToneMap::straight_to() const {
    return steps_.empty() ? std::optional(static_cast<Tone>(scale_ * kSolid / 32768)) : std::nullopt;
}

void ToneMap::apply(const Tone* in, std::size_t count, Tone* out, bool whole_bytes) const {
    if (steps_.empty()) return HWY_DYNAMIC_DISPATCH(map_straight)(scale_, in, count, out);
    if (whole_bytes) return HWY_DYNAMIC_DISPATCH(map_by_byte)(by_byte_.data(), in, count, out);
    HWY_DYNAMIC_DISPATCH(map_by_steps)(steps_.data(), in, count, out);
}

void overprint(const Tone* tint, Tone share, std::size_t count, Tone* row) {
    HWY_DYNAMIC_DISPATCH(overprint)(tint, scale_to(share), count, row);
}

void take_larger(const Tone* other, std::size_t count, Tone* row) {
    HWY_DYNAMIC_DISPATCH(take_larger)(other, count, row);
}

void take_smaller(const Tone* other, std::size_t count, Tone* row) {
    HWY_DYNAMIC_DISPATCH(take_smaller)(other, count, row);
}

void cover(const Tone* other, std::size_t count, Tone* row) {
    HWY_DYNAMIC_DISPATCH(cover)(other, count, row);
}

}  // namespace pressfeed::rip
#endif
