#include "rip/scale/reducer.h"

#include <cstring>

#include "io/memory/memory.h"
#include "rip/tone.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/scale/reducer.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {

using U32 = hn::ScalableTag<std::uint32_t>;

template <typename Sample>
void add_samples(const Sample* row, std::size_t samples, std::uint32_t weight, bool first,
                 std::uint32_t* sums) {
    const U32 d;
    for (std::size_t i = 0; i < samples; i += hn::Lanes(d)) {
        const auto wide = hn::PromoteTo(d, hn::LoadU(hn::Rebind<Sample, U32>(), row + i));
        const auto part = hn::Mul(wide, hn::Set(d, weight));
        hn::Store(first ? part : hn::Add(part, hn::Load(d, sums + i)), d, sums + i);
    }
}

/// Adds a weighted row of samples to `sums`, or starts them afresh.
void add_row(const std::uint8_t* row, bool deep, std::size_t samples, std::uint32_t weight, bool first,
             std::uint32_t* sums) {
    if (deep) return add_samples(reinterpret_cast<const std::uint16_t*>(row), samples, weight, first, sums);
    add_samples(row, samples, weight, first, sums);
}

/// Each block of a vector averages a slot: up to four channels of one output pixel. `weights` holds each
/// slot's weight four times over, one tap of the whole row after another.
void average_columns(const std::uint32_t* sums, const std::int32_t* offsets, const std::uint32_t* weights,
                     std::size_t slots, std::size_t taps, const Pixels& format, std::uint8_t* out) {
    const U32 d;
    constexpr std::size_t kSlots = hn::MaxLanes(d) / 4;
    const std::size_t channels = format.pixel_channels();
    const std::size_t sample_bytes = format.deep ? 2 : 1;
    const std::size_t slot_bytes = std::min<std::size_t>(channels, 4) * sample_bytes;
    // The result is in the top bytes of each lane. Below it go the fraction, and a 16-bit weight's bits.
    std::uint8_t results[16] = {};
    for (std::size_t i = 0; i < slot_bytes; ++i)
        results[i] = i / sample_bytes * 4 + 4 - sample_bytes + i % sample_bytes;
    const auto pick = hn::LoadDup128(U8(), results);
    const int dropped = format.deep ? 16 : 8;

    for (std::size_t x = 0; x < slots; x += kSlots) {
        auto sum = hn::Set(d, 1U << (31 - dropped));
        for (std::size_t tap = 0; tap < taps; ++tap) {
            const auto column =
                hn::ShiftRightSame(load_blocks(d, sums + tap * channels, offsets + x, 1), dropped);
            sum = hn::Add(sum, hn::Mul(column, hn::LoadU(d, weights + (tap * slots + x) * 4)));
        }
        HWY_ALIGN std::uint8_t picked[16 * kSlots];
        hn::Store(hn::TableLookupBytes(hn::BitCast(U8(), sum), pick), U8(), picked);
        for (std::size_t i = 0; i < kSlots; ++i) std::memcpy(out + (x + i) * slot_bytes, &picked[16 * i], 8);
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
    Reducer(std::unique_ptr<RowReader> source, Size from, Size to, const Pixels& format, Filter filter)
        : source_(std::move(source)),
          from_(from),
          to_(to),
          format_(format),
          filter_(filter),
          row_(to.width * format.pixel_bytes() + kRowSlackBytes) {
        const std::size_t channels = format.pixel_channels();
        const std::size_t per_pixel = io::divide_up(channels, 4);
        offsets_.resize(io::round_up(to.width * per_pixel, 4));
        for (std::size_t slot = 0; slot < to.width * per_pixel; ++slot) {
            reduced_span(slot / per_pixel, from.width, to.width, filter, span_);
            offsets_[slot] = static_cast<std::int32_t>((span_.first * channels + slot % per_pixel * 4) *
                                                       sizeof(std::uint32_t));
            taps_ = std::max(taps_, span_.weights.size());
            weights_.resize(taps_ * offsets_.size() * 4);
            for (std::size_t tap = 0; tap < span_.weights.size(); ++tap) {
                std::fill_n(&weights_[(tap * offsets_.size() + slot) * 4], 4, span_.weights[tap]);
            }
        }
        sums_ = io::Memory((from.width + taps_) * channels * sizeof(std::uint32_t) + kRowSlackBytes);
    }

    const std::uint8_t* row(std::uint32_t y) override {
        auto* sums = sums_.as<std::uint32_t>();
        reduced_span(y, from_.height, to_.height, filter_, span_);
        for (std::uint32_t i = 0; i < span_.weights.size(); ++i) {
            HWY_DYNAMIC_DISPATCH(add_row)
            (source_->row(span_.first + i), format_.deep, from_.width * format_.pixel_channels(),
             span_.weights[i], i == 0, sums);
        }
        // Some damage shows only at the end of a file, which `nearest` might otherwise never reach.
        if (y == to_.height - 1) source_->row(from_.height - 1);
        HWY_DYNAMIC_DISPATCH(average_columns)
        (sums, offsets_.data(), weights_.data(), offsets_.size(), taps_, format_, row_.data());
        return row_.data();
    }

    void rest() override { source_->rest(); }

private:
    std::unique_ptr<RowReader> source_;
    Size from_;
    Size to_;
    const Pixels& format_;
    Filter filter_;
    std::size_t taps_ = 0;
    std::vector<std::int32_t> offsets_;
    std::vector<std::uint32_t> weights_;
    Span span_;
    io::Memory sums_;
    io::Memory row_;
};

}  // namespace

std::unique_ptr<RowReader> reduce(std::unique_ptr<RowReader> source, Size from, Size to, const Pixels& format,
                                  Filter filter) {
    if (from == to) return source;
    return std::make_unique<Reducer>(std::move(source), from, to, format, filter);
}

}  // namespace pressfeed::rip
#endif
