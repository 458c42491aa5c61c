// The sharper filters, and an image's place on its sheet.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

using namespace rip;

Settings contone(Filter filter) {
    Settings settings = printer(8);
    settings.filter = filter;
    return settings;
}

template <typename At>
double catmull_rom(double place, At at) {
    const double t = place - std::floor(place);
    const int i = static_cast<int>(std::floor(place));
    const std::array p{at(i - 1), at(i), at(i + 1), at(i + 2)};
    return std::clamp(
        p[1] + t *
                   (p[2] - p[0] +
                    t * (2 * p[0] - 5 * p[1] + 4 * p[2] - p[3] + t * (3 * (p[1] - p[2]) + p[3] - p[0]))) /
                   2,
        0.0, 255.0);
}

TEST(Bicubic, IsCatmullRom) {
    const Picture picture = noise({400, 6}, 1);
    for (const int width : {400, 800, 1301, 1600, 3200}) {
        const ByteVector black =
            render(picture, {static_cast<std::uint32_t>(width), 25}, contone(Filter::bicubic))[kBlack];
        for (int i = 0; i < std::ssize(black); ++i) {
            const auto [y, x] = std::div(i, width);
            const double across = std::clamp((x + 0.5) * 400 / width - 0.5, 0.0, 399.0);
            const double expected = catmull_rom(std::clamp((y + 0.5) * 6 / 25 - 0.5, 0.0, 5.0), [&](int row) {
                return catmull_rom(across, [&](int column) {
                    return 255.0 - picture.pixels[std::clamp(row, 0, 5) * 400 + std::clamp(column, 0, 399)];
                });
            });
            ASSERT_NEAR(black[i], expected - 0.25, 0.56) << x << ", " << y << " of " << width;
        }
    }
}

TEST(EdgeFilter, LeavesFewerStairsOnASlantedEdgeThanBicubic) {
    Picture slope{{40, 40}, 1};
    for (int i = 0; i < 1600; ++i) slope.pixels.push_back(i % 40 > i / 40 ? 255 : 0);
    // How much the tone wavers on lines that run along the edge.
    const auto stairs = [&](Filter filter) {
        const ByteVector black = render(slope, {320, 320}, contone(filter))[kBlack];
        EXPECT_EQ(black[319], 0);
        EXPECT_EQ(black[319UL * 320], 255);
        int sum = 0;
        for (int i = 40 * 320; i < 280 * 320; ++i)
            sum += i % 320 < 319 ? std::abs(black[i] - black[i + 321]) : 0;
        return sum;
    };
    EXPECT_LT(stairs(Filter::edge), 0.6 * stairs(Filter::bicubic));
}

TEST(SharpFilters, GiveTheSameBytesOnEveryTargetAndBandSize) {
    const Folder folder;
    write_tiff(folder / "in", noise({130, 23}, 4));
    for (const Filter filter : {Filter::bicubic, Filter::edge}) {
        for (const Size printed : {Size{151, 29}, Size{1100, 75}}) {
            Settings settings = contone(filter);
            settings.inks[1].choke_inches = 0.005;
            const auto page = make_page(folder / "in", printed, settings);
            const Drops expected = render(page, 1000);
            on_every_target(
                [&](const std::string& target) { EXPECT_TRUE(render(page, 3) == expected) << target; });
        }
    }
}

TEST(Reduction, AveragesEveryChannelOfDeepPixels) {
    const Folder folder;
    StoredTiff stored{
        {2, 1}, 5, 5, 16, {0, 0, 0, 0, 0, 0, 255, 255, 100, 100, 80, 80, 0, 0, 0, 0, 255, 255, 0, 0}};
    stored.ink_names = {"Cyan", "Magenta", "Yellow", "Black", "Red"};
    Settings settings = printer(8);
    settings.inks.push_back({.name = "Red", .bits = 8});
    const auto page = make_page(write_tiff(folder / "in", stored, 300), {1, 1}, settings);
    on_every_target([&](const std::string& target) {
        EXPECT_EQ(render(page, 1), (Drops{{40}, {0}, {0}, {255}, {50}})) << target;
    });
}

TEST(Sheets, HoldTheCroppedImageAtEachStepAndNothingBetween) {
    const Folder folder;
    const auto source = open_source(write_png(folder / "in", noise({60, 30}, 1)));
    for (const Filter filter : {Filter::nearest, Filter::bilinear, Filter::bicubic, Filter::edge}) {
        for (const auto& [printed, gap] : {std::pair(101U, 0U), {53U, 3U}, {3U, 1U}}) {
            const auto plan = std::make_shared<Plan>(contone(filter));
            const ByteVector one = render(
                std::make_shared<Page>(plan, source, Placement{{5, 50, printed}, {7, 11, 25}}), 9)[kBlack];
            const Placement sheet{{5, 50, printed, 9, 2, 7, gap}, {7, 11, 25, 1, 4, 2, gap}};
            ByteVector expected(sheet.across.total() * sheet.along.total());
            for (std::size_t i = 0; i < 14 * one.size(); ++i) {
                const std::size_t step = i / one.size();
                const std::size_t y = 1 + step / 7 * (25 + gap) + i % one.size() / printed;
                expected[y * sheet.across.total() + 9 + step % 7 * (printed + gap) + i % printed] =
                    one[i % one.size()];
            }
            EXPECT_TRUE(render(std::make_shared<Page>(plan, source, sheet), 9)[kBlack] == expected)
                << printed;
        }
    }
}

}  // namespace
}  // namespace pressfeed::test
