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
constexpr std::size_t kFetchAheadBytes = 4096;
constexpr std::size_t kLevels = 5;
constexpr std::size_t kStepBytes = kLanes << kLevels;

template <std::size_t kStreams>
using Vectors = std::array<Vector, kStreams>;

/// Adds 2^kLevel vectors of each stream into `planes`, which hold a binary counter for each bit, and returns
/// the carries out. Each vector costs one full adder, whatever the depth (Harley and Seal).
template <std::size_t kLevel, bool kFetch, std::size_t kStreams, typename Features>
HWY_INLINE Vectors<kStreams> add_vectors(Vectors<kStreams> (&planes)[kLevels], const std::uint8_t* bytes,
                                         const Features& features) {
    if constexpr (kLevel == 0) {
        if constexpr (kFetch) __builtin_prefetch(bytes + kFetchAheadBytes);
        return features(hn::Load(U8(), bytes));
    } else {
        Vectors<kStreams> a = add_vectors<kLevel - 1, kFetch>(planes, bytes, features);
        const Vectors<kStreams> b =
            add_vectors<kLevel - 1, kFetch>(planes, bytes + (kLanes << (kLevel - 1)), features);
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kStreams; ++i) {
            Vector& plane = planes[kLevel - 1][i];
            const Vector sum = hn::Xor3(a[i], b[i], plane);
            // Where a and b differ, the carry is the opposite of the sum.
#if HWY_TARGET <= HWY_AVX3 && HWY_ARCH_X86
            a[i].raw = _mm512_ternarylogic_epi64(a[i].raw, b[i].raw, sum.raw, 0xd4);
#else
            a[i] = hn::OrAnd(hn::And(a[i], b[i]), hn::Xor(a[i], b[i]), hn::Not(sum));
#endif
            plane = sum;
        }
        return a;
    }
}

/// For each of the `features` of the bytes and each place in a byte, how often that bit is set. A zero byte
/// has no features.
template <std::size_t kStreams, typename Features>
std::array<BitCounts, kStreams> count_bits(ConstBytes bytes, Features features) {
    const U8 d;
    Vectors<kStreams> planes[kLevels];
    for (auto& level : planes) level.fill(hn::Zero(d));
    // The carries are few, and go through the same adders again before their bits are counted one by one.
    HWY_ALIGN std::uint8_t carries[kStreams][kStepBytes];
    Vectors<1> upper[kStreams][kLevels];
    for (auto& stream : upper) std::fill_n(stream, kLevels, Vectors<1>{hn::Zero(d)});
    std::array<BitCounts, kStreams> counts{};
    const auto take = [&](std::size_t stream, Vector plane, std::size_t level) HWY_ATTR {
        if (hn::AllTrue(d, hn::Eq(plane, hn::Zero(d)))) return;
        for (int bit = 0; bit < 8; ++bit)
            counts[stream][bit] += hn::CountTrue(d, hn::TestBit(plane, hn::Set(d, 1 << bit))) << level;
    };
    std::size_t carried = 0;
    const auto add_carries = [&]() HWY_ATTR {
        for (std::size_t i = 0; i < kStreams; ++i) {
            std::memset(&carries[i][carried], 0, kStepBytes - carried);
            take(i,
                 add_vectors<kLevels, false>(upper[i], carries[i],
                                             [](Vector v) HWY_ATTR { return Vectors<1>{v}; })[0],
                 2 * kLevels);
        }
        carried = 0;
    };

    HWY_ALIGN std::uint8_t padded[kStepBytes];
    while (!bytes.empty()) {
        const std::size_t to_aligned = -reinterpret_cast<std::uintptr_t>(bytes.data()) % kLanes;
        const std::size_t size = std::min(bytes.size(), to_aligned > 0 ? to_aligned : kStepBytes);
        if (size < kStepBytes) std::fill(std::copy_n(bytes.data(), size, padded), padded + kStepBytes, 0);
        const Vectors<kStreams> out =
            add_vectors<kLevels, true>(planes, size < kStepBytes ? padded : bytes.data(), features);
        for (std::size_t i = 0; i < kStreams; ++i) hn::Store(out[i], d, &carries[i][carried]);
        bytes = bytes.subspan(size);
        carried += kLanes;
        if (carried == kStepBytes || bytes.empty()) add_carries();
    }
    for (std::size_t i = 0; i < kStreams * kLevels; ++i) {
        take(i % kStreams, planes[i / kStreams][i % kStreams], i / kStreams);
        take(i % kStreams, upper[i % kStreams][i / kStreams][0], kLevels + i / kStreams);
    }
    return counts;
}

/// Each stream has a bit for each of eight codes, from one half of the bytes.
template <std::size_t kTables>
void tally_nibbles(ConstBytes bytes, std::uint64_t* counts) {
    HWY_ALIGN static constexpr std::uint8_t kOneHot[2][16] = {
        {0, 1, 2, 4, 8, 16, 32, 64, 128}, {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 64}};
    const auto found = count_bits<2 * kTables>(bytes, [](Vector v) HWY_ATTR {
        const Vector halves[2] = {hn::ShiftRight<4>(v), hn::And(v, hn::Set(U8(), 15))};
        Vectors<2 * kTables> features;
#pragma GCC unroll 4
        for (std::size_t i = 0; i < features.size(); ++i)
            features[i] = hn::TableLookupBytes(hn::LoadDup128(U8(), kOneHot[i / 2]), halves[i % 2]);
        return features;
    });
    for (std::size_t i = 0; i < std::min<std::size_t>(8 * kTables, 15); ++i)
        counts[i] += found[i / 8 * 2][i % 8] + found[i / 8 * 2 + 1][i % 8];
}

}  // namespace

void tally(const Ink& ink, ConstBytes bytes, std::uint64_t* counts) {
    if (ink.bits == 4) return (ink.largest_code <= 8 ? tally_nibbles<1> : tally_nibbles<2>)(bytes, counts);
    if (ink.bits != 2) {
        const BitCounts set = count_bits<1>(bytes, [](Vector v) HWY_ATTR { return Vectors<1>{v}; })[0];
        for (std::size_t bit = 0; bit < 8; ++bit) counts[0] += set[bit] << (ink.bits == 8 ? bit : 0);
        return;
    }
    const auto [set, pairs] = count_bits<2>(bytes, [](Vector v) HWY_ATTR {
        return Vectors<2>{v, hn::And(v, hn::Add(v, v))};
    });
    for (std::size_t low = 0; low < 8; low += 2) {
        const std::uint64_t threes = pairs[low + 1];
        counts[0] += set[low] - threes;
        counts[1] += set[low + 1] - threes;
        counts[2] += threes;
    }
}

}  // namespace pressfeed::dataplane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::dataplane {

HWY_EXPORT(tally);

void TallySink::begin_page(std::size_t page) {
    page_start_ = counts_.size();
    for (const Ink& ink : layout_.inks()) counts_.resize(counts_.size() + tally_size(ink));
    const std::size_t size = counts_.size() - page_start_;
    if (page >= distinct_pages_)
        std::copy_n(&counts_[page % distinct_pages_ * size], size, &counts_[page_start_]);
}

void TallySink::write(const Rows& rows) {
    if (rows.page >= distinct_pages_) return;
    std::uint64_t* counts = &counts_[page_start_];
    for (std::size_t index = 0; index < layout_.inks().size(); ++index) {
        HWY_DYNAMIC_DISPATCH(tally)(layout_.inks()[index], rows.planes[index], counts);
        counts += tally_size(layout_.inks()[index]);
    }
}

}  // namespace pressfeed::dataplane
#endif
