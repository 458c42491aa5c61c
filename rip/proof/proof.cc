#include "rip/proof/proof.h"

#include <lcms2.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "io/memory/memory.h"
#include "io/thread/threads.h"
#include "rip/proof/png_writer.h"
#include "rip/tone.h"

namespace pressfeed::rip {
namespace {

constexpr double kMaxPixels = 2e6;
constexpr double kMaxSide = 16000;

/// Boxes are square on paper, and large enough that the screen's grain averages out.
Size choose_box(Size page, Resolution resolution, int bits) {
    const double tall = resolution.y / resolution.x;
    const double square_height = page.height / tall;
    const double smallest = bits == 8 ? 1 : 4.0 / bits;
    auto width = static_cast<std::uint32_t>(
        std::ceil(std::max({smallest, std::sqrt(page.width * square_height / kMaxPixels),
                            page.width / kMaxSide, square_height / kMaxSide})));
    const std::uint32_t per_byte = 8 / bits;
    width = width < per_byte ? std::bit_ceil(width) : io::round_up(width, per_byte);
    return {width, static_cast<std::uint32_t>(std::max(1.0, std::round(width * tall)))};
}

}  // namespace

Transform make_proof_transform(const ProfileBytes& printer_profile) {
    return {Profile(printer_profile, ColourSpace::cmyk),
            TYPE_CMYK_8,
            Profile::srgb(),
            TYPE_RGB_8,
            Intent::relative,
            0};
}

Proof::Proof(Size page, Resolution resolution, int bits)
    : page_(page),
      bits_(bits),
      box_(choose_box(page, resolution, bits)),
      size_{io::divide_up(page.width, box_.width), io::divide_up(page.height, box_.height)},
      resolution_{resolution.x / box_.width, resolution.y / box_.height, true},
      inks_(kInkCount, Ink{DropCounter(page.width, bits, box_.width)}),
      cmyk_(std::size_t{size_.width} * size_.height * kInkCount) {}

void Proof::add(int ink, const std::uint8_t* packed, std::uint32_t rows) {
    Ink& state = inks_[ink];
    while (rows > 0) {
        const std::uint32_t count = std::min(rows, box_.height - state.rows % box_.height);
        state.counter.add(packed, count);
        state.rows += count;
        if (state.rows % box_.height == 0 || state.rows == page_.height) finish_row(ink);
        packed += count * packed_bytes(page_.width, bits_);
        rows -= count;
    }
}

void Proof::finish_row(int ink) {
    const std::size_t y = (inks_[ink].rows - 1) / box_.height;
    const std::size_t rows = inks_[ink].rows - y * box_.height;
    const auto scale_for = [&](std::size_t columns) {
        return 255.0 / static_cast<double>(rows * columns * ((1 << bits_) - 1));
    };
    const double whole_box = scale_for(box_.width);
    const double last_box = scale_for(page_.width - (size_.width - 1) * box_.width);
    const std::span<const std::uint64_t> sums = inks_[ink].counter.take();
    std::uint8_t* out = &cmyk_[y * size_.width * kInkCount + ink];
    for (std::size_t x = 0; x < sums.size(); ++x) {
        const double mean = static_cast<double>(sums[x]) * (x + 1 < sums.size() ? whole_box : last_box);
        out[x * kInkCount] = (static_cast<unsigned>(2 * mean) + 1) / 2;
    }
}

void Proof::write(const Transform& to_screen, int fd, const std::string& name) const {
    const std::size_t width = size_.width;
    std::vector<std::uint8_t> rgb(width * size_.height * 3);
    io::parallel_for(size_.height, [&](std::size_t y) {
        to_screen.apply(&cmyk_[y * width * kInkCount], &rgb[y * width * 3], width);
    });
    write_png(fd, name, size_, resolution_, rgb.data());
}

}  // namespace pressfeed::rip
