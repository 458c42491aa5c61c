#include "rip/colour/ink_limit.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/colour/ink_limit.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {

// One IEEE division and one multiplication give the same result on every target. Their error is far
// below one unit of tone, so the truncated results cannot add up to more than the room.
void limit_ink(std::int32_t limit, std::size_t count, const InkRows& rows) {
    const I32 d;
    const hn::Rebind<Tone, I32> narrow;
    const hn::Rebind<float, I32> real;
    for (std::size_t x = 0; x < count; x += hn::Lanes(d)) {
        hn::Vec<I32> inks[kInkCount];
        for (int ink = 0; ink < kInkCount; ++ink)
            inks[ink] = hn::PromoteTo(d, hn::LoadU(narrow, rows[ink] + x));
        const auto colour = hn::Add(hn::Add(inks[0], inks[1]), inks[2]);
        const auto room = hn::Sub(hn::Set(d, limit), inks[kBlack]);
        const auto over = hn::Gt(colour, room);
        if (hn::AllFalse(d, over)) continue;

        const auto one = hn::Set(d, 1);
        const auto share = hn::Div(hn::ConvertTo(real, hn::IfThenElse(over, room, one)),
                                   hn::ConvertTo(real, hn::IfThenElse(over, colour, one)));
        for (int ink = 0; ink < kBlack; ++ink) {
            const auto scaled = hn::ConvertTo(d, hn::Mul(hn::ConvertTo(real, inks[ink]), share));
            hn::StoreU(hn::DemoteTo(narrow, scaled), narrow, rows[ink] + x);
        }
    }
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {

HWY_EXPORT(limit_ink);

void limit_ink(std::int32_t limit, std::size_t count, const InkRows& rows) {
    HWY_DYNAMIC_DISPATCH(limit_ink)(limit, count, rows);
}

}  // namespace pressfeed::rip
#endif
