#include "rip/source/samples.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "io/error.h"

namespace pressfeed::rip {
namespace {

template <typename T>
T load(const std::uint8_t* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

/// Not-a-number becomes 0. Written without branches, so that the compiler makes vectors of it.
std::uint16_t from_real(float value) {
    value = value > 0 ? value : 0;
    value = value < 1 ? value : 1;
    return static_cast<std::uint16_t>(static_cast<std::int32_t>(value * 131070 + 1) >> 1);
}

/// A 16- or 24-bit float. With its fields moved into a 32-bit one, only the exponent's bias is wrong.
template <int kExponentBits, int kFractionBits>
float widen_real(std::uint32_t bits) {
    constexpr int kBits = kExponentBits + kFractionBits;
    constexpr std::uint32_t kRebias = (255 - (1 << (kExponentBits - 1))) << 23;
    const std::uint32_t moved = (bits >> kBits) << 31 | (bits & ((1 << kBits) - 1)) << (23 - kFractionBits);
    return std::bit_cast<float>(moved) * std::bit_cast<float>(kRebias);
}

std::uint32_t load_triple(const std::uint8_t* from) {
    const auto word = load<std::uint32_t>(from);
    return std::endian::native == std::endian::little ? word & 0xffffff : word >> 8;
}

template <typename Sample>
void fill(std::uint16_t* __restrict out, std::size_t count, Sample sample) {
    for (std::size_t i = 0; i < count; ++i) out[i] = sample(i);
}

void unpack_reals(int bits, const std::uint8_t* in, std::size_t count, std::uint16_t* out) {
    switch (bits) {
        case 16:
            return fill(out, count, [in](std::size_t i) {
                return from_real(widen_real<5, 10>(load<std::uint16_t>(in + 2 * i)));
            });
        case 24:
            return fill(out, count, [in](std::size_t i) {
                return from_real(widen_real<7, 16>(load_triple(in + 3 * i)));
            });
        case 32: return fill(out, count, [in](std::size_t i) { return from_real(load<float>(in + 4 * i)); });
        default:
            return fill(out, count, [in](std::size_t i) {
                return from_real(static_cast<float>(load<double>(in + 8 * i)));
            });
    }
}

/// Gives each sample's top 16 bits. If it has fewer and is a tone, they are repeated to fill the word.
void unpack_integers(std::size_t bits, bool tones, const std::uint8_t* in, std::size_t count,
                     std::uint16_t* out) {
    switch (bits) {
        case 16: return fill(out, count, [in](std::size_t i) { return load<std::uint16_t>(in + 2 * i); });
        case 24: return fill(out, count, [in](std::size_t i) { return load_triple(in + 3 * i) >> 8; });
        case 32:
            return fill(out, count, [in](std::size_t i) { return load<std::uint32_t>(in + 4 * i) >> 16; });
        case 64:
            return fill(out, count, [in](std::size_t i) { return load<std::uint64_t>(in + 8 * i) >> 48; });
        default: break;
    }
    const std::uint64_t largest = (1U << bits) - 1;
    const std::uint64_t scale = tones ? ((std::uint64_t{65535} << 16) + largest - 1) / largest : 1 << 16;
    fill(out, count, [=](std::size_t i) {
        const std::uint8_t* at = in + i * bits / 8;
        return ((at[0] << 16 | at[1] << 8 | at[2]) >> (24 - bits - i * bits % 8) & largest) * scale >> 16;
    });
}

template <std::size_t kPerByte>
void spread_bytes(const std::array<std::uint8_t, 8>* table, const std::uint8_t* in, std::size_t count,
                  std::uint8_t* out) {
    const std::size_t whole = count / kPerByte;
    for (std::size_t i = 0; i < whole; ++i) std::memcpy(out + i * kPerByte, table[in[i]].data(), kPerByte);
    std::memcpy(out + whole * kPerByte, table[in[whole]].data(), count % kPerByte);
}

bool fits_bytes(int bits) { return 8 % bits == 0; }

}  // namespace

void Samples::take_colours(ColourSpace space, bool inverted) {
    colours.clear();
    for (int index = 0; index < channels(space); ++index)
        colours.push_back({index, static_cast<std::uint16_t>(inverted ? 0xffff : 0)});
}

SampleConverter::SampleConverter(Samples samples, Image& image)
    : samples_(std::move(samples)), width_(image.size.width) {
    const int bits = samples_.bits;
    const bool whole_word = bits == 16 || bits == 24 || bits == 32 || bits == 64;
    if (samples_.number == Samples::Number::real ? !whole_word : bits > 16 && !whole_word)
        io::fail("samples of {} bits are not supported", bits);
    image.line_art = image.line_art || bits == 1;

    Samples expanded = samples_;
    expanded.bits = fits_bytes(bits) ? 8 : 16;
    unpacked_.resize(unpacks() ? expanded.row_bytes(width_) + Arranger::kSlackBytes : 0);
    for (int value = 0; bits < 8 && fits_bytes(bits) && value < 256; ++value) {
        const int largest = (1 << bits) - 1;
        std::array<std::uint8_t, 8>& spread = spread_.emplace_back();
        for (int i = 0; i < 8 / bits; ++i) {
            const bool index = !samples_.palette.empty() && i % samples_.per_pixel == 0;
            spread[i] = (value >> (8 - bits - i * bits) & largest) * (index ? 1 : 255 / largest);
        }
    }
    if (!samples_.palette.empty()) prepare_palette(image, expanded);

    image.alpha = expanded.alpha >= 0;
    // Eight bits cannot hold both a neutral Lab colour and the middle of the colour grid.
    image.deep = expanded.bits == 16 || image.space == ColourSpace::lab;
    arranger_ = Arranger::if_needed(expanded, image);
}

void SampleConverter::prepare_palette(Image& image, Samples& expanded) {
    // A palette of greys is a grey image, and prints in black alone.
    auto& palette = samples_.palette;
    const bool grey = std::ranges::all_of(
        palette, [](const auto& entry) { return entry[0] == entry[1] && entry[1] == entry[2]; });
    const bool clear = samples_.alpha >= 0 ||
                       std::ranges::any_of(palette, [](const auto& entry) { return entry[3] != 255; });
    image.space = grey ? ColourSpace::grey : ColourSpace::rgb;
    if (grey) image.profile.clear();
    for (auto& entry : palette) entry[channels(image.space)] = entry[3];
    expanded = {};
    expanded.take_colours(image.space);
    expanded.alpha = clear ? channels(image.space) : -1;
    palette_channels_ = expanded.per_pixel = channels(image.space) + (clear ? 1 : 0);
    looked_up_.resize(width_ * palette_channels_ + Arranger::kSlackBytes);
}

void SampleConverter::convert(const std::uint8_t* in, std::uint8_t* out) {
    if (unpacks()) {
        std::uint8_t* to = samples_.palette.empty() && !arranger_ ? out : unpacked_.data();
        unpack(std::exchange(in, to), to);
    }
    if (!samples_.palette.empty()) {
        look_up(std::exchange(in, looked_up_.data()), looked_up_.data());
        if (!arranger_) std::memcpy(out, in, width_ * palette_channels_);
    }
    if (arranger_) arranger_->arrange(in, width_, out);
}

void SampleConverter::unpack(const std::uint8_t* in, std::uint8_t* out) const {
    const std::size_t count = width_ * samples_.per_pixel;
    auto* words = reinterpret_cast<std::uint16_t*>(out);
    switch (samples_.bits) {
        case 1: return spread_bytes<8>(spread_.data(), in, count, out);
        case 2: return spread_bytes<4>(spread_.data(), in, count, out);
        case 4: return spread_bytes<2>(spread_.data(), in, count, out);
        case 8:
            std::transform(in, in + count, out, [](std::uint8_t sample) { return sample ^ 0x80; });
            return;
        default: break;
    }
    if (samples_.number == Samples::Number::real_lab) {
        const std::size_t step = samples_.per_pixel;
        unpack_reals(samples_.bits, in, count, words);  // Right for alpha.
        for (std::size_t i = 0; i < count; i += step) {
            words[i] = from_real(load<float>(in + 4 * i) / 100);
            for (const std::size_t at : {i + 1, i + 2})
                words[at] = from_real((load<float>(in + 4 * at) + 128) * (256.0F / 65535));
        }
        return;
    }
    if (samples_.number == Samples::Number::real) return unpack_reals(samples_.bits, in, count, words);
    unpack_integers(samples_.bits, samples_.palette.empty(), in, count, words);
    for (std::size_t i = 0; samples_.number == Samples::Number::with_sign && i < count; ++i)
        words[i] ^= 0x8000;
}

void SampleConverter::look_up(const std::uint8_t* indexes, std::uint8_t* out) const {
    const auto* palette = samples_.palette.data();
    const std::size_t step = samples_.per_pixel;
    const std::size_t channel_count = palette_channels_;
    const auto each = [&, width = width_](const auto* samples) {
        for (std::size_t x = 0; x < width; ++x)
            std::memcpy(out + x * channel_count, &palette[samples[x * step]], 4);
    };
    if (!fits_bytes(samples_.bits)) return each(reinterpret_cast<const std::uint16_t*>(indexes));
    each(indexes);
    for (std::size_t x = 0; samples_.alpha >= 0 && x < width_; ++x)
        out[(x + 1) * channel_count - 1] = indexes[x * step + samples_.alpha];
}

}  // namespace pressfeed::rip
