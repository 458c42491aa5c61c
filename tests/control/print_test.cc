// The program, as users run it.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "io/checksum.h"
#include "rip/simd/targets.h"
#include "tests/support/program.h"
#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

class Print : public testing::Test {
protected:
    Folder folder;
    const std::string out = folder / "out";
};

TEST_F(Print, WritesTaggedSeparationsWhoseRowsHaveTheReportedHashes) {
    const std::string file = write_png(folder / "art.png", noise({301, 200}, 3));
    for (const int bits : {1, 2, 4, 8}) {
        const Names job{file,          "-o",   out, "--dpi", "1500x600", "--bits", std::to_string(bits),
                        "--band-size", "50KiB"};
        const Result result = print(job);
        ASSERT_EQ(result.status, 0) << result.err;
        EXPECT_CONTAINS(result.err, "printed 1 page of 1505 x 400 pixels");
        EXPECT_EQ(result.number("/bytes"), 1600 * rip::packed_bytes(1505, bits));
        EXPECT_LT(result.number("/first_band_seconds"), result.number("/seconds"));
        ASSERT_EQ(print(job + Names{"--format", "raw"}).hashes(), result.hashes());
        for (int ink = 0; ink < kInkCount; ++ink) {
            const std::string stem = fmt::format("{}/art_p0001_{}", out, rip::kProcessNames[ink]);
            const Plane plane = read_plane(stem + ".tif");
            EXPECT_EQ(std::tuple(plane.size.width, plane.size.height, plane.bits, plane.photometric,
                                 plane.x_dpi, plane.y_dpi, plane.ink, plane.big),
                      std::tuple(1505, 400, bits, 0, 1500, 600, rip::kProcessNames[ink], false));
            EXPECT_EQ(fmt::format("{:016x}", io::checksum(plane.packed)), result.hashes()[ink]);
            EXPECT_TRUE(read_file(stem + ".raw") == plane.packed);
        }
    }
    EXPECT_EQ(list_folder(out).size(), 9);
}

TEST_F(Print, ALargeSeparationReachesTheDiskWhole) {
    const Result result = print(
        {write_tiff(folder / "a.tif", noise({99, 99}, 3)), "-o", out, "--width", "4.5in", "--bits", "8"});
    EXPECT_EQ(fmt::format("{:016x}", io::checksum(read_plane(out + "/a_p0001_Black.tif").packed)),
              result.hashes().at(3));
}

TEST_F(Print, HashesDoNotDependOnHowTheWorkIsDone) {
    const Names job{write_jpeg(folder / "a.jpg", noise({333, 251}, 3)),
                    write_tiff(folder / "b.tif", noise({90, 170}, 4)),
                    write_png(folder / "c.png", noise({1500, 800}, 1)),
                    "--width",
                    "1.7in",
                    "--format",
                    "null"};
    const Names expected = print(job).hashes();
    ASSERT_EQ(expected.size(), 12);
    for (const Names& way :
         std::vector<Names>{{"--band-size", "9KiB", "--threads", "3"},
                            {"--band-size", "64MiB", "--threads", "1"},
                            {"--producers", "3", "--band-size", "30KiB"},
                            {"--producers", "2", "--band-size", "30KiB", "--processes"},
                            {"--producers", "2", "--band-size", "70KiB", "--transport", "uring"},
                            {"--producers", "3", "--transport", "socket"}}) {
        EXPECT_EQ(print(job + way).hashes(), expected) << way.back();
    }
    for (const std::string& target : rip::simd_targets()) {
        EXPECT_EQ(run(Names{"env", "PRESSFEED_SIMD=" + target, kPressfeed, "print", "--json"} + job).hashes(),
                  expected)
            << target;
    }
}

TEST_F(Print, SizeFollowsTheFileOrTheOptions) {
    Picture picture = noise({101, 50}, 1);
    const auto size = [&](const Names& options) {
        const Result result =
            print(Names{write_tiff(folder / "a.tif", picture), "--format", "null"} + options);
        return result.text("/pages/0/width") + "x" + result.text("/pages/0/height") +
               result.text("/warnings");
    };
    EXPECT_EQ(size({"--dpi", "450"}), "152x75[]");
    EXPECT_EQ(size({"--height", "25.4mm"}), "1212x600[]");
    EXPECT_EQ(size({"--width", "1in", "--height", "2in", "--dpi", "100x50"}), "100x100[]");
    picture.dpi = 0;
    EXPECT_CONTAINS(size({}), "202x100[");
    EXPECT_CONTAINS(size({}), "300 dpi is assumed");
}

TEST_F(Print, InputsWithOneStemKeepTheirOwnFiles) {
    const Result result = print({write_png(folder / "a.png", flat({9, 9}, {0})),
                                 write_tiff(folder / "A.tif", flat({9, 9}, {255})), "-o", out});
    EXPECT_EQ(list_folder(out).size(), 9);
    EXPECT_GT(mean(read_plane(out + "/a_p0001_Black.tif").packed), 200);
    EXPECT_EQ(mean(read_plane(out + "/A-2_p0001_Black.tif").packed), 0);
    EXPECT_CONTAINS(result.text("/warnings"), "A-2");
}

TEST_F(Print, TheProofShowsTheDropsInTheirColours) {
    const std::string tan = write_tiff(folder / "tan.tif", flat({50, 30}, {180, 140, 110}));
    const std::string paper = write_tiff(folder / "paper.tif", flat({5, 5}, {255}));
    ASSERT_EQ(print({tan, paper, "--format", "null", "--width", "2in", "--dpi", "1200x600", "--bits", "4",
                     "--preview", out + "/proof.png"})
                  .status,
              0);
    const rip::Size size = open_source(out + "/proof.png")->image().size;
    EXPECT_NEAR(static_cast<double>(size.width) / size.height, 5.0 / 3, 0.01);
    EXPECT_LT(mean_difference(read_pixels(out + "/proof.png"), flat(size, {180, 140, 110}).pixels), 4);
    EXPECT_EQ(mean(read_pixels(out + "/proof_p0002.png")), 255);
}

TEST_F(Print, APacedJobTakesItsTime) {
    const Result result =
        print({write_tiff(folder / "a.tif", noise({256, 256}, 1)), "--format", "null", "--rate", "1MiB/s"});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.number("/underruns"), 0);
    EXPECT_GE(result.number("/drain_seconds"), 0.249);
}

TEST_F(Print, TheChartPrintsAndHelpHasExamples) {
    ASSERT_EQ(run({kPressfeed, "chart", folder / "chart.png"}).status, 0);
    EXPECT_EQ(print({folder / "chart.png", "--format", "null", "--dpi", "100"}).number("/pages/0/width"),
              800);
    const Result help = run({kPressfeed, "print", "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_CONTAINS(help.out, "pressfeed print photo.jpg");
}

}  // namespace
}  // namespace pressfeed::test
