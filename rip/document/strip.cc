#include "rip/document/strip.h"

#include <bit>
#include <cstring>

#include "io/error.h"
#include "io/memory/memory.h"
#include "rip/tone.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rip/document/strip.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef PRESSFEED_RIP_DOCUMENT_STRIP_ONCE
#define PRESSFEED_RIP_DOCUMENT_STRIP_ONCE
namespace pressfeed::rip::document {
namespace {

/// A strip starts with one of these for each row.
struct RowEntry {
    std::uint32_t first;
    std::uint32_t end;
    std::uint32_t first_alike;
};

enum class Kind : std::uint16_t { flat, two_colours, whole };
struct ChunkHeader {
    std::uint16_t chunk;
    Kind kind;
};
/// A bit for each pixel, from the lowest: set if it has the second colour.
using ChunkMask = std::array<std::uint64_t, kChunkPixels / 64>;

template <typename T>
HWY_INLINE void put(std::uint8_t*& out, const T& value) {
    std::memcpy(out, &value, sizeof value);
    out += sizeof value;
}

[[noreturn]] void refuse() { io::fail("the interpreter sent a malformed strip"); }

template <typename T>
HWY_INLINE T take(io::ConstBytes& in) {
    if (in.size() < sizeof(T)) refuse();
    T value;
    std::memcpy(&value, in.data(), sizeof value);
    in = in.subspan(sizeof value);
    return value;
}

}  // namespace
}  // namespace pressfeed::rip::document
#endif

HWY_BEFORE_NAMESPACE();
namespace pressfeed::rip::document::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each of 64 pixels, from `compare` on the vector that starts at each.
template <typename Pixel, typename Compare>
HWY_INLINE std::uint64_t bits_of(Compare compare) {
    const hn::ScalableTag<Pixel> d;
    std::uint64_t all = 0;
#pragma GCC unroll 8
    for (std::size_t x = 0; x < 64; x += hn::MaxLanes(d)) {
        std::uint64_t bits = 0;
        hn::StoreMaskBits(d, compare(x), reinterpret_cast<std::uint8_t*>(&bits));
        all |= bits << x;
    }
    return all;
}

template <typename Pixel>
HWY_INLINE ChunkMask other_than(const Pixel* pixels, Pixel colour) {
    const hn::ScalableTag<Pixel> d;
    ChunkMask mask;
    for (std::size_t i = 0; i < mask.size(); ++i, pixels += 64) {
        mask[i] = ~bits_of<Pixel>(
            [&](std::size_t x) HWY_ATTR { return hn::Eq(hn::Load(d, pixels + x), hn::Set(d, colour)); });
    }
    return mask;
}

template <typename Pixel>
std::uint8_t* write_chunks(const StripFormat& format, const Pixel* pixels, std::uint8_t* out) {
    const hn::ScalableTag<Pixel> d;
    // Ghostscript's grey is light, and a strip's is ink.
    constexpr Pixel kFlip = sizeof(Pixel) == 1 ? 255 : 0;
    const Pixel blank = (format.blank == 0 ? 0 : ~Pixel{0}) ^ kFlip;
    const std::size_t chunks = io::divide_up(format.width, kChunkPixels);
    for (std::uint16_t chunk = 0; std::size_t{chunk} < chunks; ++chunk, pixels += kChunkPixels) {
        auto changes = hn::Zero(d);
#pragma GCC unroll 16
        for (std::size_t x = 0; x < kChunkPixels; x += hn::MaxLanes(d))
            changes = hn::Or(changes, hn::Xor(hn::Load(d, pixels + x), hn::Set(d, pixels[0])));
        if (hn::AllTrue(d, hn::Eq(changes, hn::Zero(d)))) {
            if (pixels[0] == blank) continue;
            put(out, ChunkHeader{chunk, Kind::flat});
            put<Pixel>(out, pixels[0] ^ kFlip);
            continue;
        }
        const ChunkMask mask = other_than(pixels, pixels[0]);
        std::size_t word = 0;
        while (mask[word] == 0) ++word;
        const Pixel second = pixels[64 * word + std::countr_zero(mask[word])];
        const ChunkMask rest = other_than(pixels, second);
        if (((mask[0] & rest[0]) | (mask[1] & rest[1]) | (mask[2] & rest[2]) | (mask[3] & rest[3])) == 0) {
            put(out, ChunkHeader{chunk, Kind::two_colours});
            put<Pixel>(out, pixels[0] ^ kFlip);
            put<Pixel>(out, second ^ kFlip);
            put(out, mask);
        } else {
            put(out, ChunkHeader{chunk, Kind::whole});
            for (std::size_t x = 0; x < kChunkPixels; x += hn::MaxLanes(d))
                put(out, hn::Xor(hn::Load(d, pixels + x), hn::Set(d, kFlip)));
        }
    }
    return out;
}

template <typename Pixel>
void read_chunks(const StripFormat& format, io::ConstBytes in, Pixel* row, Stretches& marks) {
    const hn::ScalableTag<Pixel> d;
    constexpr std::size_t kBytes = kChunkPixels * sizeof(Pixel);
    while (!in.empty()) {
        const auto header = take<ChunkHeader>(in);
        const auto first = static_cast<std::uint32_t>(header.chunk * kChunkPixels);
        if (first >= format.width || (!marks.empty() && first < marks.back().end)) refuse();
        extend(marks, {first, static_cast<std::uint32_t>(first + kChunkPixels)});
        Pixel* out = row + first;
        if (header.kind == Kind::whole) {
            if (in.size() < kBytes) refuse();
            std::memcpy(out, in.data(), kBytes);
            in = in.subspan(kBytes);
            continue;
        }
        const auto one = hn::Set(d, take<Pixel>(in));
        const auto other = header.kind == Kind::flat ? one : hn::Set(d, take<Pixel>(in));
        for (std::size_t word = 0; word < kChunkPixels / 64; ++word, out += 64) {
            const std::uint64_t mask = header.kind == Kind::flat ? 0 : take<std::uint64_t>(in);
#pragma GCC unroll 8
            for (std::size_t x = 0; x < 64; x += hn::MaxLanes(d)) {
                const std::uint64_t bits = mask >> x;
                hn::Store(hn::IfThenElse(hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&bits)),
                                         other, one),
                          d, out + x);
            }
        }
    }
}

template <typename Pixel>
void runs_of(const Pixel* a, const Pixel* b, Pixel difference, Stretch where, Stretches& runs) {
    const hn::ScalableTag<Pixel> d;
    for (std::uint32_t at = where.first; at < where.end; at += 64) {
        std::uint64_t bits = bits_of<Pixel>([&](std::size_t x) HWY_ATTR {
            return hn::Eq(hn::Xor(hn::Load(d, a + at + x), hn::Load(d, b + at + x)), hn::Set(d, difference));
        });
        while (bits != 0) {
            const std::uint32_t first = std::countr_zero(bits);
            extend(runs, {at + first, at + first + std::countr_one(bits >> first)});
            bits &= bits + (std::uint64_t{1} << first);  // The carry clears the run.
        }
    }
}

}  // namespace

std::uint8_t* write_row(const StripFormat& format, const std::uint8_t* row, std::uint8_t* out) {
    if (format.pixel_bytes == 1) return write_chunks(format, row, out);
    if (format.pixel_bytes == 4)
        return write_chunks(format, reinterpret_cast<const std::uint32_t*>(row), out);
    return write_chunks(format, reinterpret_cast<const std::uint64_t*>(row), out);
}

void read_row_chunks(const StripFormat& format, io::ConstBytes in, std::uint8_t* row, Stretches& marks) {
    if (format.pixel_bytes == 1) return read_chunks(format, in, row, marks);
    if (format.pixel_bytes == 4) return read_chunks(format, in, reinterpret_cast<std::uint32_t*>(row), marks);
    read_chunks(format, in, reinterpret_cast<std::uint64_t*>(row), marks);
}

void find_pixel_runs(std::size_t pixel_bytes, const std::uint8_t* a, const std::uint8_t* b,
                     std::uint32_t difference, Stretch where, Stretches& runs) {
    if (pixel_bytes == 1) return runs_of<std::uint8_t>(a, b, difference, where, runs);
    runs_of(reinterpret_cast<const std::uint32_t*>(a), reinterpret_cast<const std::uint32_t*>(b), difference,
            where, runs);
}

}  // namespace pressfeed::rip::document::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pressfeed::rip::document {
namespace {

HWY_EXPORT(write_row);
HWY_EXPORT(read_row_chunks);
HWY_EXPORT(find_pixel_runs);

RowEntry entry_of(io::ConstBytes strip, std::uint32_t row) {
    io::ConstBytes rest = strip.subspan(std::min(row * sizeof(RowEntry), strip.size()));
    const auto entry = take<RowEntry>(rest);
    if (entry.first > entry.end || entry.end > strip.size() || entry.first_alike > row) refuse();
    return entry;
}

std::uint64_t reversed_in_bytes(std::uint64_t bits) {
    bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    return (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
}

}  // namespace

StripFormat::StripFormat(const Drawing& drawing)
    : width(drawing.width()),
      height(drawing.height()),
      pixel_bytes(drawing.depth() != COLOUR                                         ? 1
                  : drawing.spots().empty() || drawing.layer() == Drawing::SWATCHES ? 4
                                                                                    : 8),
      row_bytes(io::round_up(width, kChunkPixels) * pixel_bytes),
      blank(drawing.on_ink() ? 255 : 0),
      rows(std::clamp(std::bit_floor((4U << 20) / std::max(width, 1U)), 1U, 256U)),
      strips(io::divide_up(height, rows)) {}

StripWriter::StripWriter(const StripFormat& format, std::uint32_t strip, std::uint8_t* out)
    : format_(format), out_(out), next_(out + format.rows_of(strip) * sizeof(RowEntry)) {}

void StripWriter::add_pixels(std::uint8_t* row) {
    std::fill(row + format_.width * format_.pixel_bytes, row + format_.row_bytes,
              format_.pixel_bytes == 1 ? ~format_.blank : format_.blank);
    end_row(HWY_DYNAMIC_DISPATCH(write_row)(format_, row, next_));
}

void StripWriter::add_bits(const std::uint8_t* row) {
    const std::uint64_t blank = format_.blank == 0 ? 0 : ~std::uint64_t{0};
    const std::size_t whole = format_.width / kChunkPixels;
    std::uint8_t* out = next_;
    for (std::uint16_t chunk = 0; chunk * kChunkPixels < format_.width; ++chunk, row += sizeof(ChunkMask)) {
        ChunkMask mask;
        if (std::size_t{chunk} < whole) {
            std::memcpy(&mask, row, sizeof mask);
        } else {
            const std::size_t left = format_.width % kChunkPixels;
            mask.fill(blank);
            auto* bytes = reinterpret_cast<std::uint8_t*>(mask.data());
            std::memcpy(bytes, row, left / 8);
            if (left % 8 > 0) bytes[left / 8] ^= (bytes[left / 8] ^ row[left / 8]) & 0xff00 >> left % 8;
        }
        if (((mask[0] ^ blank) | (mask[1] ^ blank) | (mask[2] ^ blank) | (mask[3] ^ blank)) == 0) continue;
        for (std::uint64_t& bits : mask) bits = reversed_in_bytes(bits);
        put(out, ChunkHeader{chunk, Kind::two_colours});
        put(out, std::array<std::uint8_t, 2>{0, 255});
        put(out, mask);
    }
    end_row(out);
}

void StripWriter::end_row(std::uint8_t* end) {
    RowEntry entry{static_cast<std::uint32_t>(next_ - out_), static_cast<std::uint32_t>(end - out_), rows_};
    if (rows_ > 0) {
        const RowEntry above = entry_of({out_, next_}, rows_ - 1);
        if (std::equal(out_ + above.first, out_ + above.end, next_, end)) entry = above;
    }
    if (entry.first_alike == rows_) next_ = end;
    std::memcpy(out_ + rows_++ * sizeof entry, &entry, sizeof entry);
}

std::uint32_t first_alike(io::ConstBytes strip, std::uint32_t row) {
    return entry_of(strip, row).first_alike;
}

void read_row(const StripFormat& format, io::ConstBytes strip, std::uint32_t row, std::uint8_t* out,
              Stretches& marks) {
    const RowEntry entry = entry_of(strip, row);
    marks.clear();
    HWY_DYNAMIC_DISPATCH(read_row_chunks)
    (format, strip.subspan(entry.first, entry.end - entry.first), out, marks);
}

void find_runs(std::size_t pixel_bytes, const std::uint8_t* a, const std::uint8_t* b,
               std::uint32_t difference, Stretch where, Stretches& runs) {
    HWY_DYNAMIC_DISPATCH(find_pixel_runs)(pixel_bytes, a, b, difference, where, runs);
}

}  // namespace pressfeed::rip::document
#endif
