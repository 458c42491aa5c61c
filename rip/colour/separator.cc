#include "rip/colour/separator.h"

#include <algorithm>

#include "rip/colour/colour_kernels.h"
#include "rip/colour/conversion.h"

namespace pressfeed::rip {
namespace {

// Rows between the steps are this long, so that they stay in the L1 cache.
constexpr std::size_t kPiecePixels = 2 * kChunkPixels;

}  // namespace

Separator::Separator(const Pixels& pixels, const Settings& settings) : pixels_(pixels) {
    if (pixels.blackened) blackened_ = settings.process_channel(3);
    folded_ = !pixels.blackened;
    plan_finishes(settings);
    plan_colour(settings);
    tops_.fill(kSolid);
    if (grid_) std::fill_n(tops_.begin(), grid_->inputs(), kLastPlace);
    // A sample that is one ink's as it stands is scaled as it is split off, and needs no second pass.
    for (const Mapping& step : direct_) {
        const std::optional<Tone> top = step.map.straight_to();
        if (!folded_ || !top || std::ranges::count(direct_, step.from, &Mapping::from) > 1) continue;
        tops_[step.from] = *top;
        straight_.emplace_back(step.from, step.to);
    }
    for (const auto& pair : straight_)
        std::erase_if(direct_, [&](const Mapping& step) { return step.to == pair.second; });
}

void Separator::plan_finishes(const Settings& settings) {
    std::vector<std::vector<std::size_t>> samples(settings.inks.size());
    for (std::size_t i = 0; i < pixels_.spots.size(); ++i) {
        const Spot& spot = pixels_.spots[i];
        const SpotRoute route = route_spot(spot, settings);
        const std::size_t sample = channels(pixels_.space) + i;
        if (route.kind == SpotRoute::Kind::ink) {
            // A plate for a dark process ink is its channel's, and is shared with the light inks.
            const Ink& ink = settings.inks[route.ink];
            const bool whole_channel = ink.channel >= 0 && ink.strength == 1;
            if (whole_channel) plates_.emplace_back(sample, ink.channel);
            if (!whole_channel) samples[route.ink].push_back(sample);
            folded_ = folded_ && !whole_channel;
        }
        if (route.kind != SpotRoute::Kind::process || !spot.colour) continue;
        const ColourSpace space = spot.colour->space;
        merged_.push_back(
            {sample, Conversion(space, space == pixels_.space ? pixels_.profile : ProfileBytes(), settings)
                         .convert(*spot.colour)});
        folded_ = false;
    }
    for (std::size_t index = 0; index < settings.inks.size(); ++index) {
        const Ink& ink = settings.inks[index];
        // The artwork's own plate for an ink replaces a generated one.
        const Ink::Generate generate = samples[index].empty() ? ink.generate : Ink::Generate::no;
        if (samples[index].empty() && generate == Ink::Generate::no) continue;
        finishes_.push_back(
            {index, ink.channel >= 0, samples[index], generate,
             ToneMap([&](double amount) { return ink.calibrated(amount); }, full_tone(ink.bits))});
        used_[index] = true;
        artwork_[index] = ink.generate == Ink::Generate::no;
        folded_ = folded_ && ink.channel < 0;
    }
    // Coverage looks at the other inks, so it comes after them.
    std::ranges::stable_sort(finishes_, {}, &Finish::generate);
}

void Separator::plan_colour(const Settings& settings) {
    const Conversion conversion(pixels_.space, pixels_.profile, settings);
    std::vector<Conversion::Direct> direct = conversion.direct();
    if (pixels_.as_ink) direct[settings.process_channel(3)].curve = {};
    const std::vector<std::vector<Tone>> channel_nodes =
        direct.empty() ? conversion.sample_grid() : std::vector<std::vector<Tone>>();
    channels_ = conversion.channel_count();

    std::vector<std::vector<Tone>> nodes = folded_ ? std::vector<std::vector<Tone>>() : channel_nodes;
    for (std::size_t channel = 0; !folded_ && channel < channels_; ++channel) {
        grid_rows_.push_back(channel);
        if (!direct.empty() && direct[channel].sample >= 0)
            direct_.push_back({static_cast<std::size_t>(direct[channel].sample), channel,
                               ToneMap(direct[channel].curve, kSolid)});
    }
    for (std::size_t index = 0; index < settings.inks.size(); ++index) {
        const Ink& ink = settings.inks[index];
        if (ink.channel < 0 || (folded_ && !direct.empty() && direct[ink.channel].sample < 0)) continue;
        const auto channel = static_cast<std::size_t>(ink.channel);
        const Curve share = share_of_channel(settings, static_cast<int>(index));
        const auto volume = [&](double tone) { return ink.calibrated(share(tone)); };
        const Tone full = full_tone(ink.bits);
        if (!folded_) {
            shares_.push_back(
                {channel, index, used_[index] ? ToneMap(share, kSolid) : ToneMap(volume, full)});
        } else if (!direct.empty()) {
            const Conversion::Direct& from = direct[channel];
            direct_.push_back({static_cast<std::size_t>(from.sample), index,
                               ToneMap([&](double sample) { return volume(from.curve(sample)); }, full)});
        } else {
            std::vector<Tone>& row = nodes.emplace_back(channel_nodes[channel]);
            ToneMap(volume, full).apply(row.data(), row.size(), row.data());
            grid_rows_.push_back(index);
        }
        used_[index] = artwork_[index] = true;
    }
    limit_.emplace(settings, used_);
    if (!direct.empty()) return;

    const bool colour_alone = folded_ && std::ranges::none_of(finishes_, [&](const Finish& finish) {
                                  return settings.inks[finish.ink].in_total;
                              });
    if (colour_alone) {
        // A blend of nodes has no more ink than the heaviest of them, so the limit is applied once, here.
        InkRows rows{};
        for (std::size_t i = 0; i < nodes.size(); ++i) rows[grid_rows_[i]] = nodes[i].data();
        limit_->apply(rows, nodes[0].size());
        // The blend along K rounds to the nearest, and so may add a unit of each ink.
        may_exceed_limit_ = pixels_.space == ColourSpace::cmyk;
    }
    grid_.emplace(channels(pixels_.space), nodes);
}

void Separator::separate(const std::uint8_t* pixels, std::size_t count, const InkRows& out) const {
    InkRows piece = out;
    for (std::size_t done = 0; done < count; done += kPiecePixels) {
        for (std::size_t ink = 0; ink < kMaxInks; ++ink) piece[ink] = used_[ink] ? out[ink] + done : nullptr;
        separate_piece(pixels + done * pixels_.pixel_bytes(), std::min(kPiecePixels, count - done), piece);
    }
}

void Separator::separate_piece(const std::uint8_t* pixels, std::size_t count, const InkRows& out) const {
    alignas(io::kCacheLine) std::array<std::array<Tone, kPiecePixels>, kMaxChannels + kMaxInks + 1> room;
    Rows samples{};
    for (std::size_t i = 0; i < pixels_.pixel_channels(); ++i) samples[i] = room[i].data();
    for (const auto& [sample, ink] : straight_) samples[sample] = out[ink];
    InkRows colour = out;
    for (std::size_t i = 0; !folded_ && i < channels_; ++i) colour[i] = room[kMaxChannels + i].data();

    const bool interleaved = grid_ && !pixels_.deep &&
                             pixels_.pixel_channels() == static_cast<std::size_t>(channels(pixels_.space));
    if (!interleaved) split_samples(pixels_, tops_.data(), pixels, count, samples.data());
    if (grid_) {
        InkRows rows{};
        rows.fill(room.back().data());  // For the inks that fill up the grid's last four.
        for (std::size_t i = 0; i < grid_rows_.size(); ++i) rows[i] = colour[grid_rows_[i]];
        interpolate(*grid_, interleaved ? pixels : nullptr, samples.data(), count, rows);
    } else {
        for (std::size_t i = 0; !folded_ && i < channels_; ++i) std::fill_n(colour[i], kPiecePixels, 0);
        for (const Mapping& step : direct_)
            step.map.apply(samples[step.from], count, colour[step.to], !pixels_.deep);
    }

    if (blackened_ >= 0) std::fill_n(colour[blackened_], kPiecePixels, kSolid);
    for (const auto& [sample, channel] : plates_) take_larger(samples[sample], count, colour[channel]);
    for (const MergedSpot& spot : merged_) {
        for (std::size_t i = 0; i < channels_; ++i)
            overprint(samples[spot.sample], spot.amounts[i], count, colour[i]);
    }
    for (const Mapping& step : shares_) step.map.apply(colour[step.from], count, out[step.to]);
    for (const Finish& step : finishes_) finish(step, samples, count, out);
    if (may_exceed_limit_) limit_->apply(out, count);
}

void Separator::finish(const Finish& finish, const Rows& samples, std::size_t count,
                       const InkRows& out) const {
    Tone* row = out[finish.ink];
    const bool from_alpha = finish.generate == Ink::Generate::alpha && pixels_.alpha;
    const bool flood = finish.generate == Ink::Generate::flood ||
                       (finish.generate == Ink::Generate::alpha && !pixels_.alpha);
    if (!finish.from_colour) std::fill_n(row, io::round_up(count, kChunkPixels), flood ? kSolid : 0);
    if (from_alpha) take_larger(samples[pixels_.alpha_channel()], count, row);
    for (const std::size_t sample : finish.samples) take_larger(samples[sample], count, row);
    for (std::size_t ink = 0; finish.generate == Ink::Generate::coverage && ink < kMaxInks; ++ink) {
        if (artwork_[ink]) cover(out[ink], count, row);
    }
    finish.curve.apply(row, count, row, !pixels_.deep && !finish.from_colour);
}

}  // namespace pressfeed::rip
