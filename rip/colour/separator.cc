#include "rip/colour/separator.h"

#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/thread/threads.h"
#include "rip/colour/ink_limit.h"

namespace pressfeed::rip {
namespace {

using Pixel = std::array<std::uint16_t, 4>;
constexpr int kMax16 = 65535;
constexpr std::uint32_t kRgbPixel = TYPE_RGB_16 | EXTRA_SH(1);
constexpr std::uint32_t kGreyPixel = TYPE_GRAY_16 | EXTRA_SH(3);

std::uint16_t level(std::size_t step, std::size_t steps) {
    return static_cast<std::uint16_t>((step * kMax16 + (steps - 1) / 2) / (steps - 1));
}

/// How dark each of `steps` even amounts of black is, rising from 0 on paper to 1 for the solid.
std::vector<double> darkness_of_black(const Profile& profile, ColourSpace space, std::size_t steps) {
    const bool grey = space == ColourSpace::grey;
    std::vector<Pixel> ramp(steps);
    for (std::size_t i = 0; i < steps; ++i) {
        ramp[i] = grey ? Pixel{level(steps - 1 - i, steps)} : Pixel{0, 0, 0, level(i, steps)};
    }
    std::vector<cmsCIELab> lab(steps);
    Transform(profile, grey ? kGreyPixel : TYPE_CMYK_16, Profile::lab(), TYPE_Lab_DBL, Intent::relative, 0)
        .apply(ramp.data(), lab.data(), steps);

    const double range = std::max(lab.front().L - lab.back().L, 1e-6);
    std::vector<double> darkness(steps);
    for (std::size_t i = 1; i < steps; ++i) {
        darkness[i] = std::clamp((lab.front().L - lab[i].L) / range, darkness[i - 1], 1.0);
    }
    return darkness;
}

/// For even amounts of the source's black, the printer's black that looks as dark.
std::vector<Tone> match_black(const Profile& source, ColourSpace space, const Profile& printer,
                              std::size_t steps, Tone full) {
    const std::vector<double> wanted = darkness_of_black(source, space, steps);
    const std::vector<double> given = darkness_of_black(printer, ColourSpace::cmyk, 1024);
    std::vector<Tone> tones(steps);
    for (std::size_t i = 1; i < steps; ++i) {
        const auto reached = std::lower_bound(given.begin(), given.end() - 1, wanted[i]) - given.begin();
        tones[i] = static_cast<Tone>(reached * full / std::ssize(given));
    }
    tones.back() = full;
    return tones;
}

/// Runs Little CMS's exact transform on every node of a grid, in the order that Grid takes.
std::vector<InkTones> sample(const Transform& transform, std::size_t points, std::size_t tables, Tone full) {
    const std::size_t slice = points * points;
    std::vector<InkTones> nodes(slice * points * tables);
    io::parallel_for(points * tables, [&](std::size_t index) {
        std::vector<Pixel> in(slice);
        std::vector<Pixel> out(slice);
        for (std::size_t i = 0; i < slice; ++i) {
            in[i] = {level(index % points, points), level(i / points, points), level(i % points, points),
                     level(index / points, points)};
        }
        transform.apply(in.data(), out.data(), slice);
        for (std::size_t i = 0; i < slice; ++i) {
            std::ranges::transform(out[i], nodes[index * slice + i].begin(), [full](std::uint32_t amount) {
                return static_cast<Tone>((amount * full + kMax16 / 2) / kMax16);
            });
        }
    });
    return nodes;
}

std::vector<InkTones> rgb_nodes(const Profile& source, const Profile& printer, Intent intent, Tone full) {
    const Transform transform(source, kRgbPixel, printer, TYPE_CMYK_16, intent, cmsFLAGS_NOOPTIMIZE);
    std::vector<InkTones> nodes = sample(transform, Grid::kRgbPoints, 1, full);
    nodes.back() = {};  // Many profiles leave a trace of ink on white.
    return nodes;
}

std::vector<InkTones> cmyk_nodes(const Profile& source, const Profile& printer, Intent intent, Tone full) {
    constexpr std::size_t kPoints = Grid::kCmykPoints;
    const Transform transform(source, TYPE_CMYK_16, printer, TYPE_CMYK_16, intent, cmsFLAGS_NOOPTIMIZE);
    std::vector<InkTones> nodes = sample(transform, kPoints, kPoints, full);
    // Pixels with no colour read only these nodes, so paper stays paper and black stays black alone.
    const std::vector<Tone> black = match_black(source, ColourSpace::cmyk, printer, kPoints, full);
    for (std::size_t k = 0; k < kPoints; ++k) nodes[k * kPoints * kPoints * kPoints] = {0, 0, 0, black[k]};
    return nodes;
}

/// The limit as a sum of tones. At 8 bits it is a whole number of codes, which the screen relies on.
std::int32_t limit_in_tones(const Settings& settings) {
    const auto limit = static_cast<std::int32_t>(settings.ink_limit * full_tone(settings.bits) + 1e-6);
    return settings.bits == 8 ? limit - limit % (1 << fraction_bits(8)) : limit;
}

}  // namespace

Separator::Separator(ColourSpace space, const ProfileBytes& profile, const Settings& settings)
    : space_(space), full_(full_tone(settings.bits)), limit_(limit_in_tones(settings)) {
    if (space == ColourSpace::cmyk && (profile.empty() || same_profile(profile, settings.profile))) {
        may_exceed_limit_ = limit_ < kInkCount * full_;
        return;
    }
    if (space == ColourSpace::grey && profile.empty()) {
        for (int grey = 0; grey < 256; ++grey) grey_curve_[grey] = ((255 - grey) * full_ + 127) / 255;
        return;
    }

    const Profile source = profile.empty() ? Profile::srgb() : Profile(profile, space);
    const Profile printer(settings.profile, ColourSpace::cmyk);
    if (space == ColourSpace::grey) {
        std::ranges::copy(match_black(source, space, printer, 256, full_), grey_curve_.rbegin());
        return;
    }
    const bool rgb = space == ColourSpace::rgb;
    const std::vector<InkTones> nodes =
        (rgb ? rgb_nodes : cmyk_nodes)(source, printer, settings.intent, full_);
    grid_.emplace(rgb ? Grid::kRgbPoints : Grid::kCmykPoints, nodes);
    // A blend of nodes has no more ink than the heaviest of them, give or take a unit for each ink.
    may_exceed_limit_ = std::ranges::any_of(nodes, [this](const InkTones& node) {
        return std::accumulate(node.begin(), node.end(), kInkCount) > limit_;
    });
}

void Separator::separate(const std::uint8_t* pixels, std::size_t count, const InkRows& out) const {
    if (space_ == ColourSpace::grey) {
        look_up_grey(grey_curve_, pixels, count, out[kBlack]);
    } else if (!grid_) {
        pass_cmyk(full_, pixels, count, out);
    } else if (space_ == ColourSpace::rgb) {
        interpolate_rgb(*grid_, pixels, count, out);
    } else {
        interpolate_cmyk(*grid_, pixels, count, out);
    }
    if (may_exceed_limit_) limit_ink(limit_, count, out);
}

}  // namespace pressfeed::rip
