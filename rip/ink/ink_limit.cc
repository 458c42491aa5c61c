#include "rip/ink/ink_limit.h"

#include <algorithm>
#include <cmath>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/ink/ink_limit.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {
namespace {

// IEEE arithmetic is exactly rounded, so these floats are the same on every processor.
HWY_INLINE void limit_exactly(const InkLimit::Terms& terms, const InkRows& rows, std::size_t x) {
    const I32 d;
    const hn::Rebind<Tone, I32> narrow;
    const hn::Rebind<float, I32> real;
    const auto load = [&](int ink) HWY_ATTR {
        return hn::ConvertTo(real, hn::PromoteTo(d, hn::LoadU(narrow, rows[ink] + x)));
    };
    const std::span<const InkLimit::Counted> scaled = std::span(terms.inks).subspan(terms.kept);
    auto room = hn::Set(real, terms.limit);
    if (terms.kept > 0)
        room = hn::Sub(room, hn::Mul(load(terms.inks[0].ink), hn::Set(real, terms.inks[0].weight)));
    room = hn::Max(room, hn::Zero(real));
    auto sum = hn::Zero(real);
    for (const InkLimit::Counted& counted : scaled)
        sum = hn::Add(sum, hn::Mul(load(counted.ink), hn::Set(real, counted.weight)));
    const auto one = hn::Set(real, 1);
    const auto share = hn::IfThenElse(hn::Gt(sum, room), hn::Div(room, hn::Max(sum, one)), one);
    for (const InkLimit::Counted& counted : scaled)
        hn::StoreU(hn::DemoteTo(narrow, hn::ConvertTo(d, hn::Mul(load(counted.ink), share))), narrow,
                   rows[counted.ink] + x);
}

}  // namespace

void limit_ink(const InkLimit::Terms& terms, const InkRows& rows, std::size_t count) {
    constexpr std::size_t kAtOnce = 4;
    for (std::size_t x = 0; x < count; x += kAtOnce * kToneLanes) {
        hn::Vec<U16> sums[kAtOnce];
        for (auto& sum : sums) sum = hn::Zero(U16());
        for (const InkLimit::Counted& counted : terms.inks) {
            const auto* tones = reinterpret_cast<const std::uint16_t*>(rows[counted.ink] + x);
#pragma GCC unroll 4
            for (std::size_t i = 0; i < kAtOnce; ++i)
                sums[i] = hn::Add(sums[i], hn::MulHigh(hn::LoadU(U16(), tones + i * kToneLanes),
                                                       hn::Set(U16(), counted.rough)));
        }
        const auto most = hn::Max(hn::Max(sums[0], sums[1]), hn::Max(sums[2], sums[3]));
        if (hn::AllFalse(I16(), hn::Gt(hn::BitCast(I16(), most), hn::Set(I16(), terms.rough_limit))))
            continue;
        for (std::size_t at = x; at < x + kAtOnce * kToneLanes; at += kToneLanes / 2)
            limit_exactly(terms, rows, at);
    }
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {

HWY_EXPORT(limit_ink);

InkLimit::InkLimit(const Settings& settings, InkSet used) {
    const int bits = std::ranges::max_element(settings.inks, {}, &Ink::bits)->bits;
    const int black_ink = settings.black_ink();
    for (int ink = 0; ink < std::ssize(settings.inks); ++ink) {
        if (!used[ink] || !settings.inks[ink].in_total) continue;
        const Tone full = full_tone(settings.inks[ink].bits);
        const bool black = ink == black_ink;
        terms_.inks.insert(black ? terms_.inks.begin() : terms_.inks.end(),
                           {ink, static_cast<float>(full_tone(bits)) / static_cast<float>(full),
                            static_cast<std::uint16_t>((kRoughSolid << 16) / full + 1)});
        if (black) terms_.kept = 1;
    }
    // At 8 bits it is a whole number of codes, which the screen relies on.
    const int unit = bits == 8 ? 1 << fraction_bits(8) : 1;
    terms_.limit = static_cast<float>(std::floor(settings.ink_limit * full_tone(bits) / unit + 1e-6) * unit);
    terms_.rough_limit = static_cast<Tone>(static_cast<int>(terms_.limit * kRoughSolid) / full_tone(bits) -
                                           std::ssize(terms_.inks));
    if (static_cast<double>(terms_.inks.size()) <= settings.ink_limit) terms_.inks.clear();
}

void InkLimit::apply(const InkRows& rows, std::size_t count) const {
    if (!terms_.inks.empty()) HWY_DYNAMIC_DISPATCH(limit_ink)(terms_, rows, count);
}

}  // namespace pressfeed::rip
#endif
