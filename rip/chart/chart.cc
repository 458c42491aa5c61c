#include "rip/chart/chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "rip/proof/png_writer.h"

namespace pressfeed::rip {
namespace {

using Colour = std::array<double, 3>;
constexpr double kDpi = 300;
constexpr Size kSize{2400, 1800};

// Each panel maps x and y, from 0 to 1, to a colour.

Colour grey(double level) { return {level, level, level}; }

Colour tint(Colour colour, double strength) {
    for (double& channel : colour) channel = 1 - (1 - channel) * strength;
    return colour;
}

Colour hue(double turn) {
    Colour colour{};
    for (int c = 0; c < 3; ++c) {
        colour[c] = std::clamp(std::abs(std::fmod(turn * 6 + 6 - 2 * c, 6) - 3) - 1, 0.0, 1.0);
    }
    return colour;
}

Colour spectrum(double x, double y) {
    Colour colour = tint(hue(x), std::min(1.0, 2 * y));
    for (double& channel : colour) channel *= std::min(1.0, 2 - 2 * y);
    return colour;
}

Colour tint_steps(double x, double y) {
    double column = 0;
    double row = 0;
    if (std::modf(x * 10, &column) > 0.93 || std::modf(y * 7, &row) > 0.88) return grey(1);
    return tint(row < 6 ? hue(row / 6) : grey(0), (column + 1) / 10);
}

Colour rings(double x, double y) {
    const double radius = std::hypot(x - 0.5, y - 0.5);
    return grey(radius > 0.5 ? 1 : 0.5 + 0.5 * std::cos(700 * radius * radius));
}

Colour ramp(double x, double /*y*/) { return grey(1 - x); }

struct Panel {
    std::size_t left, top, width, height;
    Colour (*paint)(double, double);
};
constexpr std::array<Panel, 4> kPanels{{{90, 90, 2220, 620, spectrum},
                                        {90, 760, 1430, 740, tint_steps},
                                        {1570, 760, 740, 740, rings},
                                        {90, 1550, 2220, 160, ramp}}};

double fraction(std::size_t part, std::size_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

void write_chart(int fd, const std::string& name) {
    std::vector<std::uint8_t> pixels(std::size_t{kSize.width} * kSize.height * 3, 255);
    for (const Panel& panel : kPanels) {
        for (std::size_t y = 0; y < panel.height; ++y) {
            std::uint8_t* out = &pixels[((panel.top + y) * kSize.width + panel.left) * 3];
            for (std::size_t x = 0; x < panel.width; ++x) {
                for (const double channel :
                     panel.paint(fraction(x, panel.width), fraction(y, panel.height))) {
                    *out++ = std::lround(channel * 255);
                }
            }
        }
    }
    write_png(fd, name, kSize, {kDpi, kDpi, true}, pixels.data());
}

}  // namespace pressfeed::rip
