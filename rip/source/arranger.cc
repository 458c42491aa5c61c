#include "rip/source/arranger.h"

#include <algorithm>
#include <cstring>

#include "io/memory/memory.h"
#include "rip/source/samples.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/source/arranger.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {
namespace {

using Words = hn::Vec<U16>;
constexpr std::size_t kBlocks = kToneLanes / 8;

/// `value` times `alpha` / 65535, exact at both ends.
HWY_INLINE Words fade(Words value, Words alpha) {
    return hn::IfThenZeroElse(hn::Eq(alpha, hn::Zero(U16())),
                              hn::Sub(value, hn::MulHigh(value, hn::Not(alpha))));
}

/// Each block of the result is this group of another step.
HWY_INLINE Words arrange_group(const Arranger::Steps& steps, const Arranger::Group& group,
                               const std::uint8_t* in, const std::int32_t* offsets) {
    const U16 d;
    Words value = hn::Zero(d);
    Words alpha = hn::LoadDup128(d, group.opaque.data());
    for (const Arranger::Window& window : group.windows) {
        const auto bytes = load_blocks(U8(), in, offsets, 1);
        value = hn::Or(value, hn::BitCast(d, hn::TableLookupBytesOr0(
                                                 bytes, hn::LoadDup128(U8(), window.values.data()))));
        alpha = hn::Or(alpha, hn::BitCast(d, hn::TableLookupBytesOr0(
                                                 bytes, hn::LoadDup128(U8(), window.alphas.data()))));
        in += 16;
    }
    const Words paper = hn::LoadDup128(d, group.paper.data());
    const Words flip = hn::LoadDup128(d, group.flip.data());
    if (steps.premultiplied)
        return hn::Xor(hn::Add(hn::Min(value, alpha), hn::AndNot(alpha, hn::Xor(paper, flip))), flip);
    value = hn::Xor(value, flip);
    if (!steps.flattens) return value;
    return hn::Sub(hn::Add(paper, fade(hn::SaturatedSub(value, paper), alpha)),
                   fade(hn::SaturatedSub(paper, value), alpha));
}

}  // namespace

void arrange_steps(const Arranger::Steps& steps, const std::uint8_t* in, std::size_t total_bytes,
                   std::uint8_t* out) {
    std::int32_t offsets[kBlocks];
    for (std::size_t block = 0; block < kBlocks; ++block)
        offsets[block] = static_cast<std::int32_t>(block * steps.in_bytes);
    const std::size_t group_bytes = steps.deep ? 16 : 8;
    const std::size_t step_bytes = steps.out_bytes;
    for (std::size_t done = 0; done < total_bytes;
         done += kBlocks * step_bytes, in += kBlocks * steps.in_bytes) {
        HWY_ALIGN std::uint8_t made[kMaxChannels / 8][2 * kToneLanes + 16];
        std::size_t groups = 0;
        for (const Arranger::Group& group : steps.groups) {
            const Words words = arrange_group(steps, group, in, offsets);
            if (steps.deep) {
                hn::StoreU(hn::BitCast(U8(), words), U8(), made[groups++]);
            } else {
                const Words bytes =
                    hn::ShiftRight<8>(hn::Add(hn::Sub(words, hn::ShiftRight<8>(words)), hn::Set(U16(), 128)));
                const hn::Rebind<std::uint8_t, I16> narrow;
                hn::StoreU(hn::DemoteTo(narrow, hn::BitCast(I16(), bytes)), narrow, made[groups++]);
            }
        }
        // Each copy runs on into the next one's place, except at the end of the row.
        for (std::size_t block = 0; block < kBlocks; ++block) {
            for (std::size_t group = 0; group < groups; ++group) {
                const std::size_t at = done + block * step_bytes + group * group_bytes;
                if (at + 16 <= total_bytes) {
                    std::memcpy(out + at, &made[group][block * group_bytes], 16);
                } else if (at < total_bytes) {
                    std::memcpy(out + at, &made[group][block * group_bytes], total_bytes - at);
                }
            }
        }
    }
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {
namespace {

HWY_EXPORT(arrange_steps);

constexpr std::uint8_t kPicksZero = 0x80;

std::uint16_t paper_of(ColourSpace space, std::size_t channel) {
    if (space == ColourSpace::lab && channel > 0) return 0x8000;
    return space == ColourSpace::cmyk ? 0 : 0xffff;
}

}  // namespace

std::optional<Arranger> Arranger::if_needed(const Samples& stored, const Image& image) {
    std::vector<Samples::Channel> picked = stored.colours;
    picked.insert(picked.end(), stored.spots.begin(), stored.spots.end());
    if (image.alpha) picked.push_back({stored.alpha});
    picked.resize(image.pixel_channels());

    const std::size_t sample_bytes = stored.bits / 8;
    bool in_order = std::ssize(picked) == stored.per_pixel && !image.alpha &&
                    image.deep == (sample_bytes == 2) && image.space != ColourSpace::lab;
    for (int i = 0; i < std::ssize(picked); ++i)
        in_order = in_order && picked[i].index == i && picked[i].flip == picked[0].flip;
    if (in_order && picked[0].flip == 0) return std::nullopt;

    Arranger arranger;
    arranger.only_inverts_ = in_order;
    arranger.pixel_bytes_ = image.shape().bits / 8;
    const std::size_t pixels = std::max<std::size_t>(1, 8 / picked.size());
    Steps& steps = arranger.steps_;
    steps = {{},
             pixels * stored.per_pixel * sample_bytes,
             pixels * arranger.pixel_bytes_,
             image.deep,
             image.alpha,
             image.alpha && stored.premultiplied && image.space != ColourSpace::lab};
    Window nothing{};
    nothing.values.fill(kPicksZero);
    nothing.alphas.fill(kPicksZero);
    steps.groups.assign(io::divide_up(picked.size(), 8),
                        {std::vector(io::divide_up(steps.in_bytes, 16), nothing)});

    for (std::size_t sample = 0; sample < pixels * picked.size(); ++sample) {
        Group& group = steps.groups[sample / 8];
        const std::size_t lane = sample % 8;
        const std::size_t channel = sample % picked.size();
        const auto pick = [&](int index, std::array<std::uint8_t, 16> Window::*shuffle, bool repeat_byte) {
            const std::size_t at = (sample / picked.size() * stored.per_pixel + index) * sample_bytes;
            std::array<std::uint8_t, 16>& bytes = group.windows[at / 16].*shuffle;
            if (sample_bytes == 2 || repeat_byte) bytes[2 * lane] = at % 16;
            bytes[2 * lane + 1] = at % 16 + sample_bytes - 1;
        };
        const bool colour = channel < stored.colours.size();
        const bool faded =
            image.alpha && (colour || (stored.alpha_covers_spots && channel < image.alpha_channel()));
        const std::uint16_t paper = colour ? paper_of(image.space, channel) : 0;
        if (picked[channel].index >= 0) pick(picked[channel].index, &Window::values, paper != 0x8000);
        if (faded) pick(stored.alpha, &Window::alphas, true);
        group.opaque[lane] = faded ? 0 : 0xffff;
        group.flip[lane] = picked[channel].flip;
        group.paper[lane] = paper;
    }
    return arranger;
}

void Arranger::arrange(const std::uint8_t* in, std::size_t pixels, std::uint8_t* out) const {
    if (!only_inverts_) return HWY_DYNAMIC_DISPATCH(arrange_steps)(steps_, in, pixels * pixel_bytes_, out);
    std::transform(in, in + pixels * pixel_bytes_, out, std::bit_not());
}

}  // namespace pressfeed::rip
#endif
