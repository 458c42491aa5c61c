#include "dataplane/sink/tally_sink.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dataplane/sink/tally_sink.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pressfeed::dataplane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using U8 = hn::ScalableTag<std::uint8_t>;
using Vector = hn::Vec<U8>;
using BitCounts = std::array<std::uint64_t, 8>;

constexpr std::size_t kLanes = hn::MaxLanes(U8());
constexpr std::size_t kLevels = 5;
constexpr std::size_t kStepBytes = kLanes << kLevels;

/// Adds 2^kLevel vectors into `planes`, which hold a binary counter for each bit, and returns the carry out.
/// Each vector costs one full adder, whatever the depth (Harley and Seal).
template <std::size_t kLevel, typename Load>
HWY_INLINE Vector add_vectors(Vector (&planes)[kLevels], std::size_t first, const Load& load) {
    if constexpr (kLevel == 0) {
        return load(first);
    } else {
        const Vector a = add_vectors<kLevel - 1>(planes, first, load);
        const Vector b = add_vectors<kLevel - 1>(planes, first + (1 << (kLevel - 1)), load);
        const Vector c = planes[kLevel - 1];
        planes[kLevel - 1] = hn::Xor3(a, b, c);
#if HWY_TARGET <= HWY_AVX3 && HWY_ARCH_X86
        return Vector{
            _mm512_ternarylogic_epi64(a.raw, b.raw, c.raw, 0xe8)};  // The majority, which Highway 1.0 lacks.
#else
        return hn::OrAnd(hn::And(a, b), hn::Xor(a, b), c);
#endif
    }
}

/// For each place in a byte, how often that bit is set in `feature` of the bytes. A zero byte has no feature.
template <typename Feature>
BitCounts count_bits(ConstBytes bytes, Feature feature) {
    const U8 d;
    const hn::Repartition<std::uint64_t, U8> wide;
    Vector planes[kLevels];
    hn::Vec<decltype(wide)> totals[8];
    for (Vector& plane : planes) plane = hn::Zero(d);
    for (auto& total : totals) total = hn::Zero(wide);
    // Each total is also multiplied by its bit's value, until the end.
    const auto take = [&](Vector plane, int level) HWY_ATTR {
#pragma GCC unroll 8
        for (int bit = 0; bit < 8; ++bit)
            totals[bit] = hn::Add(
                totals[bit], hn::ShiftLeftSame(hn::SumsOf8(hn::And(plane, hn::Set(d, 1 << bit))), level));
    };
    HWY_ALIGN std::uint8_t tail[kStepBytes];
    for (std::size_t at = 0; at < bytes.size(); at += kStepBytes) {
        const std::uint8_t* step = &bytes[at];
        if (bytes.size() - at < kStepBytes) {
            std::memset(tail, 0, kStepBytes);
            step = static_cast<std::uint8_t*>(std::memcpy(tail, step, bytes.size() - at));
        }
        take(add_vectors<kLevels>(
                 planes, 0, [&](std::size_t i) HWY_ATTR { return feature(hn::LoadU(d, step + i * kLanes)); }),
             kLevels);
    }
    for (std::size_t level = 0; level < kLevels; ++level) take(planes[level], static_cast<int>(level));
    BitCounts counts{};
    for (int bit = 0; bit < 8; ++bit) counts[bit] = hn::GetLane(hn::SumOfLanes(wide, totals[bit])) >> bit;
    return counts;
}

}  // namespace

void tally(const Ink& ink, ConstBytes bytes, std::uint64_t* counts) {
    const U8 d;
    if (ink.bits == 4) {
        for (std::uint32_t first = 1; first <= std::min(ink.largest_code, 15U); first += 8) {
            HWY_ALIGN std::uint8_t one_hot[16] = {};
            const std::uint32_t codes = std::min(8U, 16 - first);
            for (std::uint32_t i = 0; i < codes; ++i) one_hot[first + i] = 1 << i;
            const Vector table = hn::LoadDup128(d, one_hot);
            const BitCounts high = count_bits(
                bytes, [=](Vector v) HWY_ATTR { return hn::TableLookupBytes(table, hn::ShiftRight<4>(v)); });
            const BitCounts low = count_bits(bytes, [=](Vector v) HWY_ATTR {
                return hn::TableLookupBytes(table, hn::And(v, hn::Set(U8(), 15)));
            });
            for (std::uint32_t i = 0; i < codes; ++i) counts[first + i - 1] += high[i] + low[i];
        }
        return;
    }
    const BitCounts set = count_bits(bytes, [](Vector v) HWY_ATTR { return v; });
    for (std::uint32_t bit = 0; bit < 8; ++bit)
        counts[ink.bits == 2 ? bit % 2 : 0] += set[bit] << (ink.bits == 8 ? bit : 0);
    if (ink.bits != 2) return;
    // Code 3 has been counted as both 1 and 2.
    const BitCounts both = count_bits(bytes, [](Vector v) HWY_ATTR { return hn::And(v, hn::Add(v, v)); });
    const std::uint64_t threes = both[1] + both[3] + both[5] + both[7];
    counts[0] -= threes;
    counts[1] -= threes;
    counts[2] += threes;
}

}  // namespace pressfeed::dataplane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::dataplane {

HWY_EXPORT(tally);

void TallySink::begin_page(std::size_t /*page*/) {
    page_start_ = counts_.size();
    for (const Ink& ink : layout_.inks()) counts_.resize(counts_.size() + tally_size(ink));
}

void TallySink::write(const Rows& rows) {
    std::uint64_t* counts = &counts_[page_start_];
    for (std::size_t index = 0; index < layout_.inks().size(); ++index) {
        HWY_DYNAMIC_DISPATCH(tally)(layout_.inks()[index], rows.planes[index], counts);
        counts += tally_size(layout_.inks()[index]);
    }
}

}  // namespace pressfeed::dataplane
#endif
