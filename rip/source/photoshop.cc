#include "rip/source/photoshop.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "io/text.h"

namespace pressfeed::rip {
namespace {

// From Adobe's "Photoshop File Formats Specification", Image Resources.
enum Id : std::uint32_t {
    kResolution = 0x3ed,
    kNames = 0x3ee,
    kOldDisplayInfo = 0x3ef,
    kUnicodeNames = 0x415,
    kChannelIds = 0x41d,
    kAlternateColours = 0x42b,
    kDisplayInfo = 0x435,
};

/// Big-endian fields. Past the end, everything is zero or empty.
struct Fields {
    io::ConstBytes left;

    io::ConstBytes bytes(std::size_t count) {
        const io::ConstBytes taken = left.first(std::min(count, left.size()));
        left = left.subspan(taken.size());
        return taken;
    }
    std::uint32_t number(std::size_t size) {
        std::uint32_t value = 0;
        for (const std::uint8_t byte : bytes(size)) value = value << 8 | byte;
        return value;
    }
};

std::optional<SpotColour> read_colour(Fields& fields) {
    const std::uint32_t space = fields.number(2);
    std::array<double, 4> c{};
    for (double& component : c) component = fields.number(2) / 65535.0;
    const auto hundredths = [](double component) {
        return static_cast<std::int16_t>(std::lround(component * 65535)) / 100.0;
    };
    const auto from_hue = [&](double start) {
        const double sector = std::fmod(start + 6 * c[0], 6);
        return c[2] * (1 - c[1] * std::clamp(std::min(sector, 4 - sector), 0.0, 1.0));
    };
    switch (space) {
        case 0: return SpotColour{ColourSpace::rgb, c};
        case 1: return SpotColour{ColourSpace::rgb, {from_hue(5), from_hue(3), from_hue(1)}};
        case 2: return SpotColour{ColourSpace::cmyk, {1 - c[0], 1 - c[1], 1 - c[2], 1 - c[3]}};
        case 7:
            return SpotColour{
                ColourSpace::lab,
                {hundredths(c[0]) / 100, hundredths(c[1]) / 256 + 0.5, hundredths(c[2]) / 256 + 0.5}};
        case 8: return SpotColour{ColourSpace::cmyk, {0, 0, 0, hundredths(c[0]) / 100}};
        default: return std::nullopt;  // An entry in a colour book, which we do not have.
    }
}

}  // namespace

PhotoshopResources::PhotoshopResources(io::ConstBytes bytes) {
    std::map<std::uint32_t, Fields> found;
    for (Fields all{bytes}; all.left.size() >= 12;) {
        all.bytes(4);  // A signature, which is not always "8BIM".
        const std::uint32_t id = all.number(2);
        all.bytes(all.number(1) | 1);  // A name, padded with its length to an even size.
        const std::uint32_t size = all.number(4);
        found.emplace(id, Fields{all.bytes(size)});
        all.bytes(size % 2);
    }
    const auto channel = [this](std::size_t index) -> Channel& {
        channels.resize(std::max(channels.size(), index + 1));
        return channels[index];
    };
    const auto each = [&](Id id, const auto& read) {
        for (std::size_t i = 0; !found[id].left.empty() && i < 64; ++i) read(found[id], channel(i));
    };

    // Pixels per inch, whatever unit is shown to the user.
    const double across = found[kResolution].number(4) / 65536.0;
    found[kResolution].bytes(4);
    resolution.offer(across, found[kResolution].number(4) / 65536.0, 1);

    each(kNames, [](Fields& fields, Channel& to) {
        to.spot.name = io::to_utf8(fields.bytes(fields.number(1)), "WINDOWS-1252");
    });
    each(kUnicodeNames, [](Fields& fields, Channel& to) {
        to.spot.name = io::to_utf8(fields.bytes(std::size_t{2} * fields.number(4)), "UTF-16BE");
        std::erase(to.spot.name, '\0');
    });
    found[kDisplayInfo].bytes(4);  // Its version.
    for (const Id id : {kDisplayInfo, kOldDisplayInfo}) {
        each(id, [id](Fields& fields, Channel& to) {
            if (const auto colour = read_colour(fields)) to.spot.colour = colour;
            fields.bytes(2);  // Solidity, which only affects the screen.
            to.selection = fields.number(1) != 2;
            fields.bytes(id == kOldDisplayInfo ? 1 : 0);
        });
    }

    std::map<std::uint32_t, std::optional<SpotColour>> alternates;
    found[kAlternateColours].bytes(4);  // A version and a count.
    for (Fields& fields = found[kAlternateColours]; !fields.left.empty() && alternates.size() < 64;) {
        const std::uint32_t id = fields.number(4);
        alternates[id] = read_colour(fields);
    }
    for (Channel& to : channels) {
        const auto& alternate = alternates[found[kChannelIds].number(4)];
        if (!to.spot.colour) to.spot.colour = alternate;
    }
}

}  // namespace pressfeed::rip
