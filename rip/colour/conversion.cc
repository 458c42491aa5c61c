#include "rip/colour/conversion.h"

#include <lcms2.h>

#include <algorithm>
#include <cmath>

#include "io/memory/memory.h"
#include "io/text.h"
#include "io/thread/threads.h"
#include "rip/colour/grid.h"

namespace pressfeed::rip {
namespace {

constexpr int kMax16 = 65535;

std::uint16_t word(double share) {
    return static_cast<std::uint16_t>(std::lround(std::clamp(share, 0.0, 1.0) * kMax16));
}

double fraction(std::size_t step, std::size_t steps) {
    return static_cast<double>(step) / static_cast<double>(steps - 1);
}

/// For pixels of four words, whatever their colour space.
std::uint32_t pixel_format(ColourSpace space) {
    return std::array<std::uint32_t, 4>{TYPE_GRAY_16, TYPE_RGB_16, TYPE_Lab_16,
                                        TYPE_CMYK_16}[static_cast<int>(space)] |
           EXTRA_SH(4 - channels(space));
}

/// Our Lab has its neutral in the middle of 256 units, and that of Little CMS at 128 of 255.
std::uint16_t sample_word(ColourSpace space, std::size_t channel, double share) {
    return word(space == ColourSpace::lab && channel > 0 ? share * 256 / 255 : share);
}

/// From an amount of one ink to how dark it is, rising from 0 on paper to 1 for the solid.
Curve darkness_of(const Profile& profile, std::size_t channel) {
    constexpr std::size_t kSteps = 256;
    const std::size_t count = profile.ink_count();
    std::vector<std::uint16_t> ramp(kSteps * count);
    for (std::size_t i = 0; i < kSteps; ++i) ramp[i * count + channel] = word(fraction(i, kSteps));
    std::vector<std::array<std::uint16_t, 3>> lab(kSteps);
    Transform(profile, profile.ink_format(2), Profile::lab(), TYPE_Lab_16, Intent::relative,
              cmsFLAGS_NOOPTIMIZE)
        .apply(ramp.data(), lab.data(), kSteps);

    const double range = std::max(lab.front()[0] - lab.back()[0], 1);
    Curve darkness{{{0, 0}}};
    for (std::size_t i = 1; i < kSteps; ++i)
        darkness.points.emplace_back(fraction(i, kSteps), std::clamp((lab.front()[0] - lab[i][0]) / range,
                                                                     darkness.points.back().second, 1.0));
    return darkness;
}

/// From the source's black to the printer's that looks as dark.
Curve match_black(const Profile& source, const Profile& printer, int black) {
    Curve matched = darkness_of(source, source.ink_count() - 1);
    const Curve amount_for = darkness_of(printer, black).inverse();
    for (auto& [amount, result] : matched.points) result = amount_for(result);
    matched.points.back().second = 1;
    return matched;
}

}  // namespace

Conversion::Conversion(ColourSpace space, const ProfileBytes& profile, const Settings& settings)
    : space_(space), settings_(settings), black_(settings.process_channel(3)) {
    for (const Ink& ink : settings.inks) channels_ = std::max<std::size_t>(channels_, ink.channel + 1);
    if (!settings.link.empty() && space != ColourSpace::grey) {
        const Profile link(settings.link);
        if (link.takes(space)) {
            transform_.emplace(link, pixel_format(space), link.ink_format(2));
            return;
        }
    }
    if (space == ColourSpace::grey) {
        convert_grey(profile);
        return;
    }
    const bool has_process_inks =
        space == ColourSpace::cmyk && std::ranges::all_of(std::array{0, 1, 2, 3}, [&](int colour) {
            return settings.process_channel(colour) >= 0;
        });
    if (space == ColourSpace::cmyk && same_profile(profile, settings.profile)) {
        direct_ = {{0, {}}, {1, {}}, {2, {}}, {3, {}}};
    } else if (profile.empty() && has_process_inks) {
        direct_.resize(channels_);
        for (int sample = 0; sample < 4; ++sample) direct_[settings.process_channel(sample)].sample = sample;
    } else {
        source_ = profile.empty() ? Profile::assumed_for(space) : Profile(profile, space);
        printer_ = Profile::of_printer(settings.profile);
        transform_.emplace(*source_, pixel_format(space), *printer_, printer_->ink_format(2), settings.intent,
                           cmsFLAGS_NOOPTIMIZE);
    }
}

void Conversion::convert_grey(const ProfileBytes& profile) {
    constexpr std::size_t kSteps = 256;
    direct_.resize(channels_);
    if (black_ >= 0) {
        const bool matched = !profile.empty() && !settings_.profile.empty();
        const Curve black =
            matched ? match_black(Profile(profile, space_), Profile::of_printer(settings_.profile), black_)
                    : Curve();
        direct_[black_].sample = 0;
        for (std::size_t i = 0; i < kSteps; ++i)
            direct_[black_].curve.points.emplace_back(fraction(i, kSteps),
                                                      black(fraction(kSteps - 1 - i, kSteps)));
        return;
    }
    // With no black ink, grey is mixed from the others.
    const Profile source = profile.empty() ? Profile::assumed_for(space_) : Profile(profile, space_);
    printer_ = Profile::of_printer(settings_.profile);
    transform_.emplace(source, pixel_format(space_), *printer_, printer_->ink_format(2), settings_.intent,
                       cmsFLAGS_NOOPTIMIZE);
    std::vector<Pixel> ramp(kSteps);
    for (std::size_t i = 0; i < kSteps; ++i) ramp[i][0] = word(fraction(i, kSteps));
    run(ramp, [this](std::size_t i, std::size_t channel, Tone amount) {
        direct_[channel].sample = 0;
        direct_[channel].curve.points.emplace_back(
            fraction(i, kSteps), i + 1 == kSteps ? 0 : static_cast<double>(amount) / kSolid);
    });
}

void Conversion::run(const std::vector<Pixel>& in,
                     const std::function<void(std::size_t, std::size_t, Tone)>& take) const {
    std::vector<std::uint16_t> out(in.size() * channels_);
    transform_->apply(in.data(), out.data(), in.size());
    for (std::size_t i = 0; i < in.size(); ++i) {
        for (std::size_t channel = 0; channel < channels_; ++channel)
            take(i, channel,
                 static_cast<Tone>((out[i * channels_ + channel] * std::uint32_t{kSolid} + kMax16 / 2) /
                                   kMax16));
    }
}

std::vector<std::vector<Tone>> Conversion::sample_grid() const {
    const std::size_t points = Grid::points(channels(space_));
    const std::size_t slice = points * points;
    const std::size_t slices = space_ == ColourSpace::cmyk ? slice : points;
    std::vector<std::vector<Tone>> nodes(channels_,
                                         std::vector<Tone>(io::round_up(slice * slices, kChunkPixels)));
    std::vector<Pixel> levels(points);
    for (std::size_t i = 0; i < 4 * points; ++i)
        levels[i / 4][i % 4] = sample_word(space_, i % 4, fraction(i / 4, points));
    io::parallel_for(slices, [&](std::size_t index) {
        std::vector<Pixel> in;
        in.reserve(slice);
        for (const Pixel& second : levels) {
            for (const Pixel& third : levels)
                in.push_back({levels[index % points][0], second[1], third[2], levels[index / points][3]});
        }
        run(in, [&](std::size_t i, std::size_t channel, Tone amount) {
            nodes[channel][index * slice + i] = amount;
        });
    });

    // Many profiles leave a trace of ink on white.
    const std::size_t lightest = (points - 1) * slice;
    const std::size_t paper =
        space_ == ColourSpace::cmyk ? 0 : lightest + (space_ == ColourSpace::rgb ? slice - 1 : slice / 2);
    for (std::vector<Tone>& channel : nodes) channel[paper] = 0;
    if (space_ == ColourSpace::cmyk && black_ >= 0) keep_black_alone(nodes);
    return nodes;
}

// Pixels with no colour read only these nodes.
void Conversion::keep_black_alone(std::vector<std::vector<Tone>>& nodes) const {
    constexpr std::size_t kPoints = Grid::points(4);
    const Curve black = source_ ? match_black(*source_, *printer_, black_) : Curve();
    for (std::size_t k = 1; k < kPoints; ++k) {
        const std::size_t node = k * kPoints * kPoints * kPoints;
        Tone colour = 0;
        for (int channel = 0; channel < std::ssize(nodes); ++channel) {
            if (channel != black_) colour = std::max(colour, std::exchange(nodes[channel][node], 0));
        }
        // A device link that keeps black alone knows best how much.
        if (source_ || colour > kSolid / 100)
            nodes[black_][node] = static_cast<Tone>(std::lround(black(fraction(k, kPoints)) * kSolid));
    }
}

std::vector<Tone> Conversion::convert(const SpotColour& colour) const {
    std::vector<Tone> amounts(channels_);
    for (std::size_t channel = 0; channel < direct_.size(); ++channel) {
        const Direct& from = direct_[channel];
        if (from.sample >= 0)
            amounts[channel] = static_cast<Tone>(
                std::lround(std::clamp(from.curve(colour.values[from.sample]), 0.0, 1.0) * kSolid));
    }
    if (!direct_.empty()) return amounts;
    Pixel pixel{};
    for (std::size_t i = 0; i < pixel.size(); ++i) pixel[i] = sample_word(space_, i, colour.values[i]);
    run({pixel}, [&](std::size_t, std::size_t channel, Tone amount) { amounts[channel] = amount; });
    return amounts;
}

SpotRoute route_spot(const Spot& spot, const Settings& settings) {
    const auto told = settings.spots.find(io::folded(spot.name));
    const std::string target = io::folded(told == settings.spots.end() ? spot.name : told->second);
    if (told != settings.spots.end() && target == "omit") return {SpotRoute::Kind::omitted};
    if (const int ink = settings.find_ink(target); ink >= 0) return {SpotRoute::Kind::ink, ink};
    return {spot.colour ? SpotRoute::Kind::process : SpotRoute::Kind::unknown};
}

}  // namespace pressfeed::rip
