#include "rip/layout/head_map.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "io/memory/memory.h"
#include "rip/screen/blue_noise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/layout/head_map.cc"
#include <hwy/foreach_target.h>

#include "rip/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::HWY_NAMESPACE {

/// Copies `count` bits, from bit `from` of `in` to bit `to` of `out`. The bits before them stay, and those
/// after them in the last byte are cleared.
void copy_bits(const std::uint8_t* in, std::size_t from, std::size_t count, std::uint8_t* out,
               std::size_t to) {
    // From here on the bits of out[i] are those that start `shift` bits into in[i].
    const std::size_t start = from + 8 - to % 8;
    const int shift = static_cast<int>(start % 8);
    in += static_cast<std::ptrdiff_t>(start / 8) - 1;
    out += to / 8;
    const std::size_t last = (to % 8 + count - 1) / 8;
    const auto byte = [&](std::size_t i) { return (in[i] << 8 | in[i + 1]) >> (8 - shift); };
    const int first_mask = 0xff >> to % 8;
    const int last_mask = 0xff << -(to + count) % 8 & 0xff;
    out[0] = (to % 8 == 0 ? 0 : out[0] & ~first_mask) | (byte(0) & first_mask);
    const U8 d;
    for (std::size_t i = 1; last < hn::Lanes(d) && i <= last; ++i) out[i] = byte(i);
    for (std::size_t next = 1; last >= hn::Lanes(d) && next <= last; next += hn::Lanes(d)) {
        const std::size_t i = std::min(next, last + 1 - hn::Lanes(d));
        auto bytes = hn::LoadU(d, in + i);
        if (shift != 0)
            bytes = hn::Or(hn::ShiftLeftSame(bytes, shift),
                           hn::ShiftRightSame(hn::LoadU(d, in + i + 1), 8 - shift));
        hn::StoreU(bytes, d, out + i);
    }
    if (last_mask != 0xff) out[last] &= last_mask;
}

}  // namespace pressfeed::rip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip {
namespace {

HWY_EXPORT(copy_bits);

std::vector<HeadMap::Head> lay_heads(const Settings& settings, std::uint64_t sheet_width) {
    const std::uint64_t width =
        sheet_width + std::ranges::max_element(settings.inks, {}, &Ink::offset_across)->offset_across;
    const Heads& bar = settings.heads;
    std::vector<HeadMap::Head> heads{
        {0, 0, bar.nozzles == 0 ? width : std::min<std::uint64_t>(width, bar.nozzles), 0}};
    while (heads.back().place + heads.back().count < width) {
        const std::uint32_t overlap =
            bar.overlaps.empty() ? 0 : bar.overlaps[std::min(heads.size(), bar.overlaps.size()) - 1];
        const std::uint64_t place = heads.back().place + bar.nozzles - overlap;
        heads.push_back({heads.size() * bar.nozzles, place,
                         std::min<std::uint64_t>(width - place, bar.nozzles), overlap});
    }
    return heads;
}

/// How often the second head prints column `x` of an overlap.
double second_share(const HeadMap::Head& second, std::uint64_t x) {
    return (static_cast<double>(x) + 0.5) / second.overlap;
}

}  // namespace

std::pair<std::uint64_t, std::uint64_t> plane_size(const Settings& settings, Size sheet) {
    const HeadMap::Head last = lay_heads(settings, sheet.width).back();
    return {last.nozzle + last.count,
            std::uint64_t{sheet.height} +
                std::ranges::max_element(settings.inks, {}, &Ink::offset_along)->offset_along};
}

HeadMap::HeadMap(const Settings& settings, Size sheet)
    : settings_(settings),
      sheet_width_(sheet.width),
      heads_(lay_heads(settings, sheet.width)),
      nozzles_(heads_.back().nozzle + heads_.back().count) {
    for (const Ink& ink : settings.inks) {
        const auto [masks, added] = masks_.try_emplace(ink.bits);
        for (const Head& head : heads_) {
            if (added && head.overlap > 0) masks->second.push_back(make_mask(head, ink.bits));
        }
    }
}

// The blue noise is read on its side here, which makes it unrelated to every ink's screen.
HeadMap::Mask HeadMap::make_mask(const Head& second, int bits) const {
    const std::size_t first_byte = (second.nozzle - second.overlap) * bits / 8;
    Mask mask{first_byte, packed_bytes(second.nozzle + second.overlap, bits) - first_byte, {}};
    mask.rows.assign(kNoiseSide * mask.bytes, 0xff);
    for (std::size_t x = 0; x < second.overlap; ++x) {
        const auto threshold = static_cast<std::uint32_t>(second_share(second, x) * 65536);
        for (std::size_t y = 0; y < kNoiseSide; ++y) {
            const bool second_prints = kBlueNoiseRanks[x % kNoiseSide * kNoiseSide + y] < threshold;
            const std::size_t bit = (second.nozzle + x - (second_prints ? second.overlap : 0)) * bits;
            mask.rows[y * mask.bytes + bit / 8 - first_byte] &= ~(((1 << bits) - 1) << (8 - bits - bit % 8));
        }
    }
    return mask;
}

/// Calls `copy` with each head's first bit in a sheet's row, its first bit in a plane's row, and their
/// number.
template <typename Copy>
void HeadMap::each_head(std::size_t ink, Copy copy) const {
    const std::uint64_t offset = settings_.inks[ink].offset_across;
    const std::uint64_t bits = settings_.inks[ink].bits;
    for (const Head& head : heads_) {
        const std::uint64_t start = std::max(head.place, offset);
        const std::uint64_t end = std::min(head.place + head.count, offset + sheet_width_);
        if (start < end)
            copy((start - offset) * bits, (head.nozzle + start - head.place) * bits, (end - start) * bits);
    }
}

void HeadMap::to_nozzles(std::size_t ink, std::uint32_t y, const std::uint8_t* sheet_row,
                         std::uint8_t* plane_row) const {
    const int bits = settings_.inks[ink].bits;
    std::size_t written = 0;
    each_head(ink, [&](std::size_t on_sheet, std::size_t on_plane, std::size_t count) {
        if (8 * written < on_plane) std::fill(plane_row + written, plane_row + io::divide_up(on_plane, 8), 0);
        if ((on_sheet | on_plane | count) % 8 == 0) {
            std::memcpy(plane_row + on_plane / 8, sheet_row + on_sheet / 8, count / 8);
        } else {
            HWY_DYNAMIC_DISPATCH(copy_bits)(sheet_row, on_sheet, count, plane_row, on_plane);
        }
        written = io::divide_up(on_plane + count, 8);
    });
    std::fill(plane_row + written, plane_row + packed_bytes(nozzles_, bits), 0);
    for (const Mask& mask : masks_.at(bits)) {
        const std::uint8_t* keep = &mask.rows[y % kNoiseSide * mask.bytes];
        std::transform(keep, keep + mask.bytes, plane_row + mask.first_byte, plane_row + mask.first_byte,
                       std::bit_and());
    }
}

void HeadMap::to_sheet(std::size_t ink, const std::uint8_t* plane_row, std::uint8_t* sheet_row) const {
    std::vector<std::uint8_t> part(packed_bytes(sheet_width_, settings_.inks[ink].bits));
    std::memset(sheet_row, 0, part.size());
    each_head(ink, [&](std::size_t on_sheet, std::size_t on_plane, std::size_t count) {
        part[0] = 0;
        HWY_DYNAMIC_DISPATCH(copy_bits)(plane_row, on_plane, count, part.data(), on_sheet % 8);
        std::uint8_t* to = sheet_row + on_sheet / 8;
        std::transform(to, to + io::divide_up(on_sheet % 8 + count, 8), part.data(), to, std::bit_or());
    });
}

io::Memory HeadMap::gains(std::size_t ink) const {
    const std::vector<float>& given = settings_.inks[ink].gains;
    if (given.empty()) return {};
    std::vector<double> by_place(heads_.back().place + heads_.back().count);
    for (const Head& head : heads_) {
        for (std::uint64_t x = 0; x < head.count; ++x) {
            const double share = x < head.overlap ? second_share(head, x) : 1;
            double& gain = by_place[head.place + x];
            gain += share * ((head.nozzle + x < given.size() ? given[head.nozzle + x] : 1) - gain);
        }
    }
    io::Memory gains(io::round_up(sheet_width_, kChunkPixels) * sizeof(Tone));
    for (std::size_t x = 0; x < sheet_width_; ++x)
        gains.as<Tone>()[phase_index(x)] = static_cast<Tone>(
            std::min(std::lround((by_place[x + settings_.inks[ink].offset_across] - 1) * 32768), 32767L));
    return gains;
}

}  // namespace pressfeed::rip
#endif
