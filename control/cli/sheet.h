#pragma once
#include <array>
#include <optional>
#include <string>

#include "control/messages.pb.h"
#include "rip/source/image.h"

namespace pressfeed::control {

constexpr double kAssumedDpi = 300;

/// How the user wants each image laid on its sheet. Pairs are across, then along. Lengths are in inches.
struct SheetRequest {
    /// On the image as it is once turned, at its own resolution.
    struct Extent {
        double amount = 0;
        bool in_pixels = false;
    };

    std::optional<std::array<Extent, 4>> crop;  // Left, top, width and height.
    std::array<std::optional<double>, 2> size;
    std::array<double, 2> margin_before{};
    std::array<double, 2> margin_after{};
    std::array<std::uint32_t, 2> repeats{1, 1};
    std::array<double, 2> gap{};

    // Each takes an option's text, or throws UsageError.
    void set_crop(const std::string& text);
    void set_margins(const std::string& text);
    void set_gap(const std::string& text);
};

/// Sets the page's two runs. Throws if the crop is not inside the image, or the sheet is past the limits.
void lay_out(const SheetRequest& request, const rip::Image& image, const wire::Printer& printer,
             wire::Page& page);

}  // namespace pressfeed::control
