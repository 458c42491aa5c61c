#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "rip/source/arranger.h"
#include "rip/source/image.h"

namespace pressfeed::rip {

/// How a file stores its pixels.
struct Samples {
    enum class Number { natural, with_sign, real, real_lab };
    /// One sample of a stored pixel.
    struct Channel {
        int index = -1;          // If there is none, the channel has no ink.
        std::uint16_t flip = 0;  // These bits are inverted, of a sample widened to 16.
    };

    int bits = 8;  // Whole bytes are in this machine's order. Other sizes run on from the top bit.
    Number number = Number::natural;
    int per_pixel = 3;
    std::vector<Channel> colours;  // One for each of the colour space's, unless there is a palette.
    std::vector<Channel> spots;
    int alpha = -1;
    bool premultiplied = false;
    bool alpha_covers_spots =
        false;  // In Photoshop it does not: white is often laid where there is no colour.
    std::vector<std::array<std::uint8_t, 4>> palette;  // RGBA, an entry for every index.

    /// Says that the first samples are the colours of `space`, in order.
    void take_colours(ColourSpace space, bool inverted = false);
    [[nodiscard]] std::size_t row_bytes(std::size_t width) const {
        return (width * per_pixel * bits + 7) / 8;
    }
};

/// Turns stored rows into the form that Image describes, for one thread.
class SampleConverter {
public:
    /// Sets what follows from the samples in `image`, whose size, space, profile and spots are set already.
    SampleConverter(Samples samples, Image& image);

    /// False if stored rows are in that form already.
    [[nodiscard]] bool needed() const { return unpacks() || !samples_.palette.empty() || arranger_; }
    /// May read Arranger::kSlackBytes past the end of `in`.
    void convert(const std::uint8_t* in, std::uint8_t* out);

private:
    [[nodiscard]] bool unpacks() const {
        return (samples_.bits != 8 && samples_.bits != 16) || samples_.number != Samples::Number::natural;
    }
    void prepare_palette(Image& image, Samples& expanded);
    void unpack(const std::uint8_t* in, std::uint8_t* out) const;
    void look_up(const std::uint8_t* indexes, std::uint8_t* out) const;

    Samples samples_;
    std::size_t width_;
    std::size_t palette_channels_ = 0;
    std::vector<std::array<std::uint8_t, 8>> spread_;  // The samples in each value of a byte.
    std::optional<Arranger> arranger_;
    std::vector<std::uint8_t> unpacked_;
    std::vector<std::uint8_t> looked_up_;
};

}  // namespace pressfeed::rip
