#pragma once
#include <optional>

#include "rip/colour/colour_kernels.h"
#include "rip/settings.h"

namespace pressfeed::rip {

/// Turns source pixels into ink tones that respect the ink limit. Immutable, so threads share it.
class Separator {
public:
    /// An empty `profile` means sRGB for RGB, the printer's own inks for CMYK, and its black for grey.
    Separator(ColourSpace space, const ProfileBytes& profile, const Settings& settings);

    /// Inks before this one are never used, and their rows are not written.
    [[nodiscard]] int first_ink() const { return space_ == ColourSpace::grey ? kBlack : 0; }

    void separate(const std::uint8_t* pixels, std::size_t count, const InkRows& out) const;

private:
    ColourSpace space_;
    Tone full_;
    std::int32_t limit_;
    bool may_exceed_limit_ = false;
    ToneCurve grey_curve_{};
    std::optional<Grid> grid_;
};

}  // namespace pressfeed::rip
