#include "control/cli/sheet.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "control/cli/units.h"
#include "io/error.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

/// Colons part the values, since a comma may be a decimal mark.
std::vector<std::string> parts_of(const std::string& text, std::initializer_list<std::size_t> counts,
                                  const char* form) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, ':');) parts.push_back(part);
    if (std::ranges::count(counts, parts.size()) == 0)
        throw UsageError(fmt::format("expected {}, not '{}'", form, text));
    return parts;
}

double length_of(const std::string& text) {
    const double inches = parse_signed_inches(text);
    if (inches < 0) throw UsageError(fmt::format("'{}' is below zero", text));
    return inches;
}

// The nudge keeps an exact half from rounding down because of the divisions before.
double whole(double pixels) { return std::round(pixels + 1e-7); }

}  // namespace

void SheetRequest::set_crop(const std::string& text) {
    const std::vector<std::string> parts =
        parts_of(text, {4}, "LEFT:TOP:WIDTH:HEIGHT, such as 0:10mm:600px:2in");
    std::array<Extent, 4> extents;
    std::ranges::transform(parts, extents.begin(), [](const std::string& part) {
        const std::size_t unit = part.find_first_of(" pP");
        if (io::folded(part).ends_with("px"))
            return Extent{static_cast<double>(parse_count(part.substr(0, unit), 0, rip::kMaxHeight)), true};
        return Extent{length_of(part), false};
    });
    crop = extents;
}

void SheetRequest::set_margins(const std::string& text) {
    const std::vector<std::string> parts =
        parts_of(text, {1, 2, 4}, "one length, ACROSS:ALONG or LEFT:TOP:RIGHT:BOTTOM");
    for (std::size_t side = 0; side < 4; ++side)
        (side < 2 ? margin_before : margin_after)[side % 2] = length_of(parts[side % parts.size()]);
}

void SheetRequest::set_gap(const std::string& text) {
    const std::vector<std::string> parts = parts_of(text, {1, 2}, "one length or ACROSS:ALONG");
    gap = {length_of(parts.front()), length_of(parts.back())};
}

void lay_out(const SheetRequest& request, const rip::Image& image, const wire::Printer& printer,
             wire::Page& page) {
    const double scale = image.resolution.absolute ? 1 : kAssumedDpi / image.resolution.x;
    const std::array own_dpi{image.resolution.x * scale, image.resolution.y * scale};
    const std::array sides{image.size.width, image.size.height};
    const std::array runs{page.mutable_across(), page.mutable_along()};
    std::array<double, 2> own{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const auto pixels = [&](SheetRequest::Extent extent) {
            return extent.amount * (extent.in_pixels ? 1 : own_dpi[axis]);
        };
        const double first = request.crop ? whole(pixels((*request.crop)[axis])) : 0;
        const double end = request.crop
                               ? whole(pixels((*request.crop)[axis]) + pixels((*request.crop)[axis + 2]))
                               : sides[axis];
        if (end <= first || end > sides[axis]) {
            io::fail(
                "the crop is empty or not inside the image, which is {} x {} pixels ({:.4g} x {:.4g} in)",
                sides[0], sides[1], sides[0] / own_dpi[0], sides[1] / own_dpi[1]);
        }
        runs[axis]->set_first(static_cast<std::uint32_t>(first));
        runs[axis]->set_count(static_cast<std::uint32_t>(end - first));
        own[axis] = (end - first) / own_dpi[axis];
    }

    for (std::size_t axis = 0; axis < 2; ++axis) {
        const std::optional<double>& other = request.size[1 - axis];
        const double inches =
            request.size[axis].value_or(other ? *other * own[axis] / own[1 - axis] : own[axis]);
        const double dpi = axis == 0 ? printer.x_dpi() : printer.y_dpi();
        const double printed = std::max(1.0, whole(inches * dpi));
        const double before = whole(request.margin_before[axis] * dpi);
        const double after = whole(request.margin_after[axis] * dpi);
        const double gap = request.repeats[axis] > 1 ? whole(request.gap[axis] * dpi) : 0;
        const double total = before + request.repeats[axis] * (printed + gap) - gap + after;
        if (const std::uint32_t limit = axis == 0 ? rip::kMaxWidth : rip::kMaxHeight; total > limit)
            io::fail("it would print {:.0f} pixels ({:.4g} in) {}; the limit is {}", total, total / dpi,
                     axis == 0 ? "wide" : "long", limit);
        runs[axis]->set_printed(static_cast<std::uint32_t>(printed));
        runs[axis]->set_before(static_cast<std::uint32_t>(before));
        runs[axis]->set_after(static_cast<std::uint32_t>(after));
        runs[axis]->set_repeats(request.repeats[axis]);
        runs[axis]->set_gap(static_cast<std::uint32_t>(gap));
    }
}

}  // namespace pressfeed::control
