#pragma once
#include <cstdint>
#include <optional>

#include "rip/source/image.h"
#include "rip/source/stretches.h"

namespace pressfeed::rip {

/// Where an image lies on its sheet, along one axis.
struct Run {
    std::uint32_t first = 0;  // The source pixels that are used.
    std::uint32_t count = 0;
    std::uint32_t printed = 0;  // The rest is in printer pixels.
    std::uint32_t before = 0;
    std::uint32_t after = 0;
    std::uint32_t repeats = 1;
    std::uint32_t gap = 0;
    std::uint32_t cut_before = 0;  // Of the printed image, as where it runs off a PDF's page.
    std::uint32_t cut_after = 0;

    [[nodiscard]] std::uint32_t shown() const { return printed - cut_before - cut_after; }
    [[nodiscard]] std::uint64_t total() const {
        return before + std::uint64_t{repeats} * (std::uint64_t{shown()} + gap) - gap + after;
    }
    /// The pixel of the printed image that is at this place on the sheet.
    [[nodiscard]] std::optional<std::uint32_t> pixel_at(std::int64_t place) const {
        place -= before;
        const std::int64_t step = std::int64_t{shown()} + gap;
        if (place >= step && place < step * repeats) place %= step;
        if (place < 0 || place >= shown()) return std::nullopt;
        return static_cast<std::uint32_t>(place + cut_before);
    }
    /// Calls `take` with the places of these pixels, from left to right, in an image that is not cut.
    template <typename Take>
    void each_place(const Stretches& pixels, Take take) const {
        for (std::uint32_t repeat = 0; repeat < repeats && !pixels.empty(); ++repeat) {
            const std::uint32_t start = before + repeat * (printed + gap);
            for (const Stretch stretch : pixels)
                take(Stretch{start + stretch.first, start + std::min(stretch.end, printed)});
        }
    }
    [[nodiscard]] bool near_edge(std::int64_t place, std::uint32_t distance) const {
        const std::optional<std::uint32_t> pixel = pixel_at(place);
        return pixel && (*pixel < distance || printed - *pixel <= distance);
    }
};

struct Placement {
    Run across;
    Run along;

    [[nodiscard]] Size sheet() const {
        return {static_cast<std::uint32_t>(across.total()), static_cast<std::uint32_t>(along.total())};
    }
};

}  // namespace pressfeed::rip
