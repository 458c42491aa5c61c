// Crop, margins, repeats, pages and copies, and the account of ink, as users call them.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/program.h"
#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

class Sheet : public testing::Test {
protected:
    Folder folder;
    const std::string out = folder / "out";
    const Picture picture = noise({300, 150}, 1);
    const std::string image = write_tiff(folder / "a.tif", picture);
};

TEST_F(Sheet, LengthsAndPixelsPlaceTheImage) {
    const Result result =
        print({image, "-o", out, "--dpi", "300", "--bits", "8", "--crop", "0,1in:6px:2 PX:0.254mm",
               "--margin", "0:0.01in:0.02in:0", "--repeat", "2x3", "--gap", "0.01in:0"});
    ASSERT_EQ(result.status, 0) << result.err;
    const Plane black = read_plane(out + "/a_p0001_Black.tif");
    ASSERT_EQ(black.size, (rip::Size{2 + 3 + 2 + 6, 3 + 3 * 3}));
    for (std::size_t y = 0; y < 9; ++y)
        EXPECT_EQ(black.packed[(3 + y) * 13 + 6], 255 - picture.pixels[(6 + y % 3) * 300 + 31]);
    EXPECT_CONTAINS(print({image, "--crop", "1px:0:1in:5px"}).err,
                    "a.tif: the crop is empty or not inside the image, which is 300 x 150");
    EXPECT_EQ(print({image, "--margin", "5"}).status, 2);
}

TEST_F(Sheet, CopiesAreCollatedAndEqualWhereverTheFirstIsKept) {
    write_tiff(image, noise({90, 70}, 3), {.mode = "a"});
    write_tiff(image, noise({200, 170}, 4), {.mode = "a"});
    const Names job{image, "--pages", "1,3-", "--band-size", "9KiB", "--spool", folder / "spool"};
    const Names one = print(job + Names{"--format", "null"}).hashes();
    ASSERT_EQ(one.size(), 8U);
    for (const Names& way :
         {Names{}, Names{"--memory", "100KiB"}, Names{"--producers", "2", "--transport", "socket"}})
        EXPECT_EQ(print(job + way + Names{"--copies", "3", "-o", out}).hashes(), one + one + one);
    EXPECT_EQ(list_folder(out).size(), 3 * 8 + 1U);
    EXPECT_EQ(read_file(out + "/a_p0003_c0003_Cyan.tif"), read_file(out + "/a_p0003_Cyan.tif"));
    EXPECT_EQ(list_folder(folder / "spool"), Names{});
    EXPECT_CONTAINS(print({image, "--pages", "2-4"}).err, "it has 3 page(s), so there is no page 4");
}

TEST_F(Sheet, ReducedLineArtWarnsUnlessItIsAveraged) {
    const Names job{write_tiff(image, picture, {.bilevel = true}), "--dpi", "100", "--format", "null"};
    const Result sharp = print(job);
    const Result averaged = print(job + Names{"--line-art", "average"});
    EXPECT_CONTAINS(sharp.text("/warnings"), "thinnest lines may drop out");
    EXPECT_EQ(sharp.number("/inks/3/drops_by_size/0"), 0);
    EXPECT_EQ(averaged.text("/warnings"), "[]");
    EXPECT_GT(averaged.number("/inks/3/drops_by_size/0"), 0);
}

TEST_F(Sheet, TheNominalRateComesFromThePrinterFile) {
    const std::string file = write_text(folder / "p.toml", "version = 1\ninks = ['Black']\nrate = '1MB/s'");
    const Names job{image, "--format", "null", "--rate", "nominal"};
    const Result result = print(job + Names{"--printer", file});
    EXPECT_DOUBLE_EQ(result.number("/printer_seconds"), 0.045);
    EXPECT_GT(result.number("/drain_seconds"), 0.04);  // Pacing never runs ahead of its clock.
    EXPECT_EQ(print(job).status, 2);
}

TEST_F(Sheet, TheReportCountsEveryDropOnEveryTarget) {
    const std::string file = write_text(
        folder / "p.toml",
        "version = 1\nprice = 50\nink.Cyan = {bits = 1, drops = 9}\nink.Magenta.drops = [3, 7, 14]\n"
        "ink.Yellow = {bits = 4, drops = 30}\nink.Black = {bits = 8, drops = 51}\n");
    write_tiff(image, noise({300, 150}, 4));
    on_every_target([&](const std::string& target) {
        const Result result = run({"env", "PRESSFEED_SIMD=" + target, kPressfeed, "print", "--json", image,
                                   "--printer", file, "-o", out, "--copies", "2"});
        for (int ink = 0; ink < kInkCount; ++ink) {
            const std::string entry = "/pages/1/inks/" + std::to_string(ink);
            const Plane plane = read_plane(result.text(entry + "/file"));
            const ByteVector codes = unpack(plane.packed, plane.size.width, plane.bits);
            double picolitres = 0;
            for (int code = 1; code < 1 << plane.bits; ++code) {
                const auto count = static_cast<double>(std::count(codes.begin(), codes.end(), code));
                picolitres += count * (ink == 1 ? std::array{3, 7, 14}[code - 1]
                                                : std::array{9.0, 0.0, 2.0, 0.2}[ink] * code);
                if (plane.bits == 8) continue;
                EXPECT_EQ(result.number(entry + "/drops_by_size/" + std::to_string(code - 1)), count)
                    << target;
            }
            EXPECT_NEAR(result.number(entry + "/millilitres"), picolitres * 1e-9, 1e-12) << target;
            EXPECT_NEAR(result.number("/inks/" + std::to_string(ink) + "/cost"), 2 * picolitres * 1e-12 * 50,
                        1e-12);
        }
    });
}

}  // namespace
}  // namespace pressfeed::test
