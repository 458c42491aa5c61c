#include "rip/scale/reducer.h"

#include "io/memory/memory.h"
#include "rip/tone.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/scale/reducer.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {

using U32 = hn::ScalableTag<std::uint32_t>;

/// Adds a weighted row of samples to `sums`, or starts them afresh.
void add_row(const std::uint8_t* row, std::size_t samples, std::uint32_t weight, bool first,
             std::uint32_t* sums) {
    const U32 d;
    for (std::size_t i = 0; i < samples; i += hn::Lanes(d)) {
        const auto wide = hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint8_t, U32>(), row + i));
        const auto part = hn::Mul(wide, hn::Set(d, weight));
        hn::Store(first ? part : hn::Add(part, hn::Load(d, sums + i)), d, sums + i);
    }
}

/// Each block of a vector averages one output pixel, with a channel in each lane. `weights` holds each
/// pixel's weight four times over, one tap of the whole row after another.
void average_columns(const std::uint32_t* sums, const std::int32_t* offsets, const std::uint32_t* weights,
                     std::size_t pixels, std::size_t taps, std::size_t channels, std::uint8_t* out) {
    const U32 d;
    const hn::Rebind<std::uint8_t, U32> narrow;
    constexpr std::size_t kPixels = hn::MaxLanes(d) / 4;
    std::uint8_t used_lanes[16] = {};
    for (std::size_t i = 0; i < 4 * channels; ++i) used_lanes[i] = i / channels * 4 + i % channels;
    const auto close_gaps = hn::LoadU(narrow, used_lanes);

    for (std::size_t x = 0; x < pixels; x += kPixels) {
        auto sum = hn::Set(d, 1 << 23);
        for (std::size_t tap = 0; tap < taps; ++tap) {
            // Eight bits of fraction are kept, which is what fits beside a 16-bit weight.
            const auto column = hn::ShiftRight<8>(load_blocks(d, sums + tap * channels, offsets + x, 1));
            sum = hn::Add(sum, hn::Mul(column, hn::LoadU(d, weights + (tap * pixels + x) * 4)));
        }
        const auto bytes = hn::U8FromU32(hn::ShiftRight<24>(sum));
        hn::StoreU(hn::TableLookupBytes(bytes, close_gaps), narrow, out + x * channels);
    }
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {
namespace {

HWY_EXPORT(add_row);
HWY_EXPORT(average_columns);

class Reducer final : public RowReader {
public:
    Reducer(std::unique_ptr<RowReader> source, Size from, Size to, std::size_t channels, Filter filter)
        : source_(std::move(source)),
          from_(from),
          to_(to),
          channels_(channels),
          filter_(filter),
          offsets_(io::round_up(to.width, 4)),
          row_(to.width * channels + kRowSlackBytes) {
        const std::size_t pixels = offsets_.size();
        for (std::uint32_t x = 0; x < to.width; ++x) {
            reduced_span(x, from.width, to.width, filter, span_);
            offsets_[x] = static_cast<std::int32_t>(span_.first * channels * sizeof(std::uint32_t));
            taps_ = std::max(taps_, span_.weights.size());
            weights_.resize(taps_ * pixels * 4);
            for (std::size_t tap = 0; tap < span_.weights.size(); ++tap) {
                std::fill_n(&weights_[(tap * pixels + x) * 4], 4, span_.weights[tap]);
            }
        }
        sums_ = io::Memory((from.width + taps_) * channels * sizeof(std::uint32_t) + kRowSlackBytes);
    }

    const std::uint8_t* row(std::uint32_t y) override {
        auto* sums = sums_.as<std::uint32_t>();
        reduced_span(y, from_.height, to_.height, filter_, span_);
        for (std::uint32_t i = 0; i < span_.weights.size(); ++i) {
            HWY_DYNAMIC_DISPATCH(add_row)
            (source_->row(span_.first + i), from_.width * channels_, span_.weights[i], i == 0, sums);
        }
        // Some damage shows only at the end of a file, which `nearest` might otherwise never reach.
        if (y == to_.height - 1) source_->row(from_.height - 1);
        HWY_DYNAMIC_DISPATCH(average_columns)
        (sums, offsets_.data(), weights_.data(), offsets_.size(), taps_, channels_, row_.data());
        return row_.data();
    }

    void rest() override { source_->rest(); }

private:
    std::unique_ptr<RowReader> source_;
    Size from_;
    Size to_;
    std::size_t channels_;
    Filter filter_;
    std::size_t taps_ = 0;
    std::vector<std::int32_t> offsets_;
    std::vector<std::uint32_t> weights_;
    Span span_;
    io::Memory sums_;
    io::Memory row_;
};

}  // namespace

std::unique_ptr<RowReader> reduce(std::unique_ptr<RowReader> source, Size from, Size to, int channels,
                                  Filter filter) {
    if (from == to) return source;
    return std::make_unique<Reducer>(std::move(source), from, to, channels, filter);
}

}  // namespace pressfeed::rip
#endif
