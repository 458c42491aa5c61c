#include "rip/source/samples.h"

#include <algorithm>
#include <cstring>

namespace pressfeed::rip {
namespace {

template <int kBits>
unsigned stored(const std::uint8_t* row, std::size_t index) {
    if constexpr (kBits == 16) {
        std::uint16_t value = 0;
        std::memcpy(&value, row + 2 * index, 2);
        return value;
    } else {
        const std::size_t bit = index * kBits;
        return row[bit / 8] >> (8 - kBits - bit % 8) & ((1U << kBits) - 1);
    }
}

template <int kBits>
unsigned eight_bit(const std::uint8_t* row, std::size_t index) {
    constexpr unsigned kMax = (1U << kBits) - 1;
    const unsigned value = stored<kBits>(row, index);
    return kBits == 16 ? (value + 128) / 257 : value * (255 / kMax);
}

unsigned on_paper(unsigned value, unsigned alpha, unsigned paper, bool premultiplied) {
    const unsigned own = premultiplied ? std::min(value, alpha) * 255 : value * alpha;
    return (own + paper * (255 - alpha) + 127) / 255;
}

template <int kBits>
void convert_row(const Samples& samples, const std::uint8_t* in, const Image& image, std::uint8_t* out) {
    const std::size_t colours = channels(image.space);
    const std::size_t width = image.size.width;
    const unsigned flip = samples.inverted ? 255 : 0;
    if (!samples.palette.empty()) {
        for (std::size_t x = 0; x < width; ++x) {
            const auto& entry = samples.palette[stored<kBits>(in, x * samples.per_pixel)];
            const unsigned alpha = samples.per_pixel == 2 ? eight_bit<kBits>(in, 2 * x + 1) : entry[3];
            for (std::size_t c = 0; c < colours; ++c) *out++ = on_paper(entry[c], alpha, 255, false);
        }
    } else if (samples.per_pixel == channels(image.space)) {
        for (std::size_t i = 0; i < width * colours; ++i) out[i] = eight_bit<kBits>(in, i) ^ flip;
    } else {
        const unsigned paper = (image.space == ColourSpace::cmyk ? 0 : 255) ^ flip;
        const bool premultiplied = samples.premultiplied;
        for (std::size_t i = 0; i < width * (colours + 1); i += colours + 1) {
            const unsigned alpha = eight_bit<kBits>(in, i + colours);
            for (std::size_t c = 0; c < colours; ++c) {
                *out++ = on_paper(eight_bit<kBits>(in, i + c), alpha, paper, premultiplied) ^ flip;
            }
        }
    }
}

}  // namespace

void Samples::describe(Image& image) const {
    image.line_art = image.line_art || bits == 1;
    if (bits == 16) image.warnings.emplace_back("its 16-bit samples are rounded to 8 bits");
    // A palette of greys is a grey image, and prints in black alone.
    const auto neutral = [](const auto& entry) { return entry[0] == entry[1] && entry[1] == entry[2]; };
    if (!palette.empty() && std::ranges::all_of(palette, neutral)) {
        image.space = ColourSpace::grey;
        image.profile.clear();
    }
}

bool Samples::plain(ColourSpace space) const {
    return bits == 8 && per_pixel == channels(space) && !inverted && palette.empty();
}

void Samples::convert(const std::uint8_t* in, const Image& image, std::uint8_t* out) const {
    switch (bits) {
        case 1: return convert_row<1>(*this, in, image, out);
        case 2: return convert_row<2>(*this, in, image, out);
        case 4: return convert_row<4>(*this, in, image, out);
        case 8: return convert_row<8>(*this, in, image, out);
        default: return convert_row<16>(*this, in, image, out);
    }
}

}  // namespace pressfeed::rip
