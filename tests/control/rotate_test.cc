// `pressfeed rotate`, and `print --rotate`, as users call them.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <tiffio.h>

#include <algorithm>
#include <csignal>

#include "io/file/input_file.h"
#include "rip/colour/profile.h"
#include "rip/source/tiff/rows.h"
#include "tests/support/program.h"
#include "tests/support/render.h"
#include "tests/support/turns.h"

namespace pressfeed::test {
namespace {

namespace fs = std::filesystem;

Result rotate(const Names& arguments) { return run(Names{kPressfeed, "rotate", "--json"} + arguments); }

Picture turn_picture(Picture picture, io::Turn turn) {
    picture.pixels = turn_plainly({picture.size.width, picture.size.height, 8UL * picture.channels}, turn,
                                  picture.pixels.data());
    if (turn.transpose) std::swap(picture.size.width, picture.size.height);
    return picture;
}

std::size_t cached_pages(const std::string& path) {
    const io::InputFile file(path);
    void* map = mmap(nullptr, file.size(), PROT_READ, MAP_SHARED, file.fd(), 0);
    ByteVector pages(io::divide_up(file.size(), io::kPageBytes));
    mincore(map, file.size(), pages.data());
    munmap(map, file.size());
    return std::ranges::count_if(pages, [](std::uint8_t page) { return (page & 1) != 0; });
}

class Rotate : public testing::Test {
protected:
    void expect_failure(const Result& result, int status, const std::string& message) const {
        EXPECT_EQ(result.status, status);
        EXPECT_CONTAINS(result.err, message);
        EXPECT_EQ(list_folder(folder / "out"), Names{});
    }

    Folder folder;
    const std::string in = folder / "in";
    const std::string out = folder / "out/turned";
};

TEST_F(Rotate, EachOptionNamesItsTurn) {
    const io::Shape shape{301, 67, 24};
    const ByteVector matrix = random_bytes(shape.bytes(), 1);
    write_file(in, matrix);
    const std::vector<Names> turns{
        {"--mirror"},       {"--flip"},        {"--angle", "180"},         {"--transpose"},
        {"--angle", "270"}, {"--angle", "90"}, {"--angle", "90", "--flip"}};
    for (unsigned number = 1; number < 8; ++number) {
        const Result result =
            rotate(Names{in, out, "--raw", "301 X 67", "--element-bytes", "3"} + turns[number - 1]);
        EXPECT_EQ(result.status, 0) << result.err;
        EXPECT_TRUE(read_file(out) == turn_plainly(shape, io::Turn::from_number(number), matrix.data()))
            << number;
    }
    EXPECT_EQ(list_folder(folder / "out"), Names{"turned"});
    fs::permissions(out, fs::perms::owner_all);
    rotate({in, out, "--raw", "903x67", "--flip"});
    EXPECT_EQ(fs::status(out).permissions(), fs::perms::owner_all);
}

TEST_F(Rotate, LeavesNothingInThePageCache) {
    write_file(folder / "made", random_bytes(3'001UL * 2'003, 2));
    for (const char* way : {"auto", "buffered"}) {
        const Result first =
            rotate({folder / "made", in, "--raw", "3001x2003", "--angle", "90", "--io", way});
        if (first.text("/device") == "memory") GTEST_SKIP() << "the temporary folder is not on a disk";
        const Result result =
            rotate({in, out, "--raw", "2003x3001", "--angle", "270", "--io", way, "--memory", "17MiB"});
        EXPECT_EQ(result.text("/passes"), "2");
        EXPECT_EQ(cached_pages(in) + cached_pages(out), 0U) << way;
        EXPECT_TRUE(read_file(out) == read_file(folder / "made"));
    }
}

TEST_F(Rotate, TheDiskTheStageAndOnePassChooseThePlan) {
    const io::Shape shape{24'001, 503};
    const ByteVector matrix = random_bytes(shape.bytes(), 4);
    const ByteVector expected = turn_plainly(shape, io::Turn::clockwise(90), matrix.data());
    write_file(in, matrix);
    const auto plan = [&](const Names& options) {
        const Result result = rotate(
            Names{in, out, "--raw", "24001x503", "--angle", "90", "--memory", "20MiB", "--disk", "hdd"} +
            options);
        EXPECT_TRUE(read_file(out) == expected);
        return Names{result.text("/device"), result.text("/passes"), result.text("/staged")};
    };
    EXPECT_EQ(plan({}), (Names{"hdd", "2", "false"}));
    EXPECT_EQ(plan({"--stage", folder / "stage"}), (Names{"hdd", "2", "true"}));
    EXPECT_EQ(plan({"--one-pass"}), (Names{"hdd", "1", "false"}));
}

TEST_F(Rotate, EveryKindOfTiffKeepsItsPixelsAndProfile) {
    Picture picture = noise({203, 131}, 4);
    picture.profile = read_file(rip::kBuiltInProfile);
    picture.orientation = 7;
    const Picture expected =
        turn_picture(picture, io::Turn::from_orientation(7).then(io::Turn::clockwise(180)));
    for (const TiffStyle& style :
         {TiffStyle{}, {.compression = COMPRESSION_LZW}, {.tile = 48}, {.planar = true}, {.mode = "w8"}}) {
        const Result result = rotate({write_tiff(in, picture, style), out, "--angle", "180"});
        ASSERT_EQ(result.status, 0) << result.err;
        EXPECT_TRUE(read_pixels(out) == expected.pixels);
        EXPECT_TRUE(open_source(out)->image().profile == picture.profile);
    }
    EXPECT_EQ(read_file(out)[2], 43) << "a BigTIFF stays one";
}

TEST_F(Rotate, SeparationsKeepTheirInkAndSwapTheirResolutions) {
    write_tiff(folder / "a.tif", noise({101, 67}, 4));
    for (const std::size_t bits : {1, 2, 4, 8}) {
        ASSERT_EQ(
            print({folder / "a.tif", "-o", folder / "", "--dpi", "900x300", "--bits", std::to_string(bits)})
                .status,
            0);
        const Plane before = read_plane(folder / "a_p0001_Magenta.tif");
        ASSERT_EQ(rotate({folder / "a_p0001_Magenta.tif", out, "--angle", "90"}).status, 0);
        const Plane after = read_plane(out);
        EXPECT_TRUE(after.packed ==
                    turn_plainly({303, 67, bits}, io::Turn::clockwise(90), before.packed.data()));
        EXPECT_EQ(std::tie(after.ink, after.bits, after.photometric, after.x_dpi, after.y_dpi),
                  std::tie(before.ink, before.bits, before.photometric, before.y_dpi, before.x_dpi));
    }
    const Result turned =
        print({folder / "a_p0001_Magenta.tif", "--rotate", "90", "--dpi", "300", "--format", "null"});
    EXPECT_EQ(turned.text("/pages/0/width") + " " + turned.text("/pages/0/height"), "67 101");
}

TEST_F(Rotate, EveryPageOfATiffIsTurned) {
    write_tiff(in, noise({40, 30}, 3, 1));
    write_tiff(in, noise({8, 6}, 3), {.thumbnail = true, .mode = "a"});
    write_tiff(in, noise({333, 21}, 1, 2),
               {.compression = COMPRESSION_CCITTFAX4, .bilevel = true, .mode = "a"});
    write_tiff(in, noise({5, 70}, 4, 3), {.mode = "a"});
    ASSERT_EQ(rotate({in, out, "--angle", "270"}).status, 0);
    const Names hashes = print({out, "--format", "null"}).hashes();
    EXPECT_EQ(hashes.size(), 12U);
    EXPECT_EQ(hashes, print({in, "--format", "null", "--rotate", "270"}).hashes());
}

TEST_F(Rotate, RefusesClearlyAndLeavesNothing) {
    const ByteVector matrix = random_bytes(600'000, 3);
    write_file(in, matrix);
    const Names good{"--raw", "1000x600", "--angle", "90"};
    expect_failure(rotate({in, out, "--raw", "1000x601", "--transpose"}), 1,
                   "in: it has 600000 bytes, but 1000 x 601");
    expect_failure(rotate({in, out, "--transpose"}), 1, "in: not a TIFF");
    expect_failure(rotate({in, out, "--raw", "1000x600"}), 2, "give --angle");
    expect_failure(rotate(Names{in, out, "--transpose"} + good), 2, "not both");
    expect_failure(rotate(Names{in, out, "--memory", "64KiB"} + good), 1, "give --memory 17MiB or more");
    expect_failure(rotate(Names{in, folder / ""} + good), 1, "Is a directory");
    expect_failure(rotate(Names{in, folder / "absent/../in"} + good), 1, "would replace the input");
    fs::create_hard_link(in, folder / "link");
    expect_failure(rotate(Names{in, folder / "link"} + good), 1, "link: the output would replace the input");
    expect_failure(run(Names{"prlimit", "--fsize=100000", kPressfeed, "rotate", in, out} + good), 1,
                   "turned: cannot write: File too large");
    EXPECT_TRUE(read_file(in) == matrix);

    fs::resize_file(in, 8'000'000'000'000);
    expect_failure(rotate({in, out, "--raw", "4000000x2000000", "--angle", "90"}), 1,
                   "not enough disk space");
    for (const int compression : {COMPRESSION_NONE, COMPRESSION_ADOBE_DEFLATE}) {
        ByteVector tiff =
            read_file(write_tiff(in, noise({300, 300}, 3), {.compression = compression, .strip_rows = 300}));
        // The length of the image, which is the directory's third entry.
        *reinterpret_cast<std::uint16_t*>(
            &tiff[*reinterpret_cast<std::uint32_t*>(&tiff[4]) + 2 + 2 * 12 + 8]) = 400;
        write_file(in, tiff);
        expect_failure(rotate({in, out, "--angle", "90"}), 1, "in: damaged");
    }
}

TEST_F(Rotate, AnInterruptKeepsWhatWasThere) {
    write_file(in, {});
    fs::resize_file(in, 2'000'000'000);
    fs::create_directory(folder / "out");
    write_file(out, {1, 2, 3});
    Process process(
        {kPressfeed, "rotate", in, out, "--raw", "50000x40000", "--angle", "90", "--memory", "20MiB"});
    await([&] { return list_folder(folder / "out").size() == 2; });
    kill(process.pid(), SIGINT);
    const Result result = process.wait();
    EXPECT_EQ(result.status, 1);
    EXPECT_CONTAINS(result.err, "interrupted");
    EXPECT_EQ(list_folder(folder / "out"), Names{"turned"});
    EXPECT_EQ(read_file(out), (ByteVector{1, 2, 3}));
}

TEST_F(Rotate, PrintComposesItWithTheFilesOrientationInMemoryOrThroughTheSpool) {
    Picture picture = noise({701, 509}, 3);
    for (unsigned number = 0; number < 8; ++number) {
        picture.orientation = static_cast<int>(number * 3 % 8 + 1);
        const io::Turn asked = io::Turn::clockwise(static_cast<int>(number / 2 * 90)).then({number % 2 == 1});
        Picture expected = turn_picture(picture, io::Turn::from_orientation(picture.orientation).then(asked));
        expected.orientation = 1;
        const Names rest{"--format", "null", "--dpi", "300"};
        Names turn = rest + Names{write_tiff(in, picture), "--rotate", std::to_string(number / 2 * 90)};
        if (number % 2 == 1) turn.emplace_back("--mirror");
        const Names hashes = print(rest + Names{write_png(folder / "expected", expected)}).hashes();
        EXPECT_EQ(print(turn).hashes(), hashes) << number;
        EXPECT_EQ(print(turn + Names{"--memory", "1000KiB", "--spool", folder / "spool"}).hashes(), hashes)
            << number;
    }
    EXPECT_FALSE(list_folder(folder / "spool").empty());
}

TEST_F(Rotate, TheSpoolIsKeptByContentAndTurnWithinItsLimit) {
    const std::string spool = folder / "spool";
    const auto spooled = [&](const std::string& file, const char* angle, const char* limit) {
        const Result result =
            print({file, "--format", "null", "--rotate", angle, "--memory", "900KiB", "--spool", spool,
                   "--spool-limit", limit, "--producers", "2", "--processes"});
        EXPECT_EQ(result.status, 0) << result.err;
        return result.hashes();
    };
    const Names hashes = spooled(write_png(in, noise({1000, 1000}, 1)), "90", "2.5MB");
    const Names first = list_folder(spool);
    ASSERT_EQ(first.size(), 1U);
    fs::create_hard_link(spool + "/" + first[0], folder / "made first");
    EXPECT_EQ(fs::status(spool).permissions(), fs::perms::owner_all);

    spooled(in, "270", "2.5MB");
    fs::copy_file(in, folder / "copy");
    EXPECT_EQ(spooled(folder / "copy", "90", "2.5MB"), hashes);
    EXPECT_EQ(list_folder(spool).size(), 2U);
    EXPECT_NE(spooled(write_png(in, noise({1000, 1000}, 1, 7)), "90", "2.5MB"), hashes);
    EXPECT_EQ(list_folder(spool).size(), 2U);
    EXPECT_EQ(fs::hard_link_count(folder / "made first"), 2U) << "it was reused, so the other one went";

    EXPECT_EQ(spooled(folder / "copy", "90", "0"), hashes);
    EXPECT_EQ(list_folder(spool), Names{});
}

}  // namespace
}  // namespace pressfeed::test
