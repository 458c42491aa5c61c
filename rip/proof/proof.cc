#include "rip/proof/proof.h"

#include <lcms2.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "io/error.h"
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

/// The most that a pixel may add to a byte's sum, and one that evenly spaced drops divide.
int solid_weight(int bits) {
    return std::array{31, 63, 120, 255}[std::countr_zero(static_cast<unsigned>(bits))];
}

std::size_t channel_count(const Settings& settings) {
    return std::ranges::max_element(settings.inks, {}, &Ink::channel)->channel + 1;
}

}  // namespace

Transform make_proof_transform(const Settings& settings) {
    // A device link says nothing of how its inks look.
    const bool like_built_in = settings.profile.empty() && channel_count(settings) == 4;
    if (settings.profile.empty() && !like_built_in)
        io::fail("a preview needs the printer's profile as well as its device link");
    const Profile printer =
        like_built_in ? Profile::assumed_for(ColourSpace::cmyk) : Profile(settings.profile);
    return {printer, printer.ink_format(1), Profile::srgb(), TYPE_RGB_8, Intent::relative, 0};
}

Proof::Proof(const Settings& settings, Size sheet)
    : settings_(settings),
      sheet_(sheet),
      heads_(settings, sheet),
      box_(choose_box(sheet, {settings.x_dpi, settings.y_dpi},
                      std::ranges::min_element(settings.inks, {}, &Ink::bits)->bits)),
      size_{io::divide_up(sheet.width, box_.width), io::divide_up(sheet.height, box_.height)},
      volumes_(std::size_t{size_.width} * size_.height * settings.inks.size()),
      plane_row_(heads_.nozzles() + 2 * io::kCacheLine),
      sheet_row_(sheet.width) {
    for (const Ink& ink : settings.inks) {
        DropCounter::Weights weights{};
        for (int code = 0; ink.bits < 8 && code < 1 << ink.bits; ++code)
            weights[code] = std::lround(ink.volume(code) * solid_weight(ink.bits));
        planes_.push_back({DropCounter(sheet.width, ink.bits, box_.width, weights)});
    }
}

void Proof::add(std::size_t ink, const std::uint8_t* packed, std::uint32_t rows) {
    if (heads_.plain() && plane_size(settings_, sheet_).second == sheet_.height)
        return add_to_sheet(ink, packed, rows);
    const std::size_t row_bytes = packed_bytes(heads_.nozzles(), settings_.inks[ink].bits);
    for (; rows > 0; --rows, packed += row_bytes) {
        if (planes_[ink].plane_rows++ - settings_.inks[ink].offset_along >= sheet_.height) continue;
        std::copy_n(packed, row_bytes, &plane_row_[io::kCacheLine]);
        heads_.to_sheet(ink, &plane_row_[io::kCacheLine], sheet_row_.data());
        add_to_sheet(ink, sheet_row_.data(), 1);
    }
}

void Proof::add_to_sheet(std::size_t ink, const std::uint8_t* packed, std::uint32_t rows) {
    Plane& plane = planes_[ink];
    while (rows > 0) {
        const std::uint32_t count = std::min(rows, box_.height - plane.sheet_rows % box_.height);
        plane.counter.add(packed, count);
        plane.sheet_rows += count;
        if (plane.sheet_rows % box_.height == 0 || plane.sheet_rows == sheet_.height) finish_row(ink);
        packed += count * packed_bytes(sheet_.width, settings_.inks[ink].bits);
        rows -= count;
    }
}

void Proof::finish_row(std::size_t ink) {
    const std::size_t y = (planes_[ink].sheet_rows - 1) / box_.height;
    const std::size_t rows = planes_[ink].sheet_rows - y * box_.height;
    const auto scale_for = [&](std::size_t columns) {
        return 255.0 / static_cast<double>(rows * columns * solid_weight(settings_.inks[ink].bits));
    };
    const double whole_box = scale_for(box_.width);
    const double last_box = scale_for(sheet_.width - (size_.width - 1) * box_.width);
    const std::span<const std::uint64_t> sums = planes_[ink].counter.take();
    const std::size_t inks = planes_.size();
    std::uint8_t* out = &volumes_[y * size_.width * inks + ink];
    for (std::size_t x = 0; x < sums.size(); ++x) {
        const double mean = static_cast<double>(sums[x]) * (x + 1 < sums.size() ? whole_box : last_box);
        out[x * inks] = (static_cast<unsigned>(2 * mean) + 1) / 2;
    }
}

void Proof::write(const Transform& to_screen, int fd, const std::string& name) const {
    const std::size_t width = size_.width;
    const std::size_t inks = planes_.size();
    const std::size_t channels = channel_count(settings_);
    std::vector<std::array<std::uint8_t, 256>> tones(inks);  // What each volume adds to its channel.
    for (std::size_t i = 0; i < inks; ++i) {
        const Ink& ink = settings_.inks[i];
        const Curve amount_for = ink.curve.inverse();
        for (int volume = 0; volume < 256; ++volume)
            tones[i][volume] =
                std::lround(255 * ink.strength * amount_for(std::min(volume / (255 * ink.limit), 1.0)));
    }

    std::vector<std::uint8_t> rgb(width * size_.height * 3);
    io::parallel_for(size_.height, [&](std::size_t y) {
        const std::uint8_t* volumes = &volumes_[y * width * inks];
        std::uint8_t* out = &rgb[y * width * 3];
        std::vector<std::uint8_t> process(width * channels);
        for (std::size_t i = 0; i < inks; ++i) {
            for (std::size_t x = 0; settings_.inks[i].channel >= 0 && x < width; ++x) {
                std::uint8_t& tone = process[x * channels + settings_.inks[i].channel];
                tone = std::min(255, tone + tones[i][volumes[x * inks + i]]);
            }
        }
        to_screen.apply(process.data(), out, width);
        for (std::size_t i = 0; i < inks; ++i) {
            const auto& look = settings_.inks[i].look;
            if (!look || settings_.inks[i].channel >= 0) continue;
            for (std::size_t at = 0; at < 3 * width; ++at)
                out[at] = std::lround(
                    out[at] * (1 - tones[i][volumes[at / 3 * inks + i]] / 255.0 * (1 - (*look)[at % 3])));
        }
    });
    write_png(fd, name, size_, {settings_.x_dpi / box_.width, settings_.y_dpi / box_.height, true},
              rgb.data());
}

}  // namespace pressfeed::rip
