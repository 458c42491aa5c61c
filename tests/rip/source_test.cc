#include <gtest/gtest.h>
#include <tiff.h>

#include <algorithm>
#include <future>

#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

using namespace rip;

class Sources : public testing::Test {
protected:
    Folder folder;
    const std::string path = folder / "image";  // No extension: the content decides the format.
};

TEST_F(Sources, TiffInEveryLayoutGivesItsPixels) {
    for (const int channels : {1, 3, 4}) {
        const Picture picture = noise({75, 43}, channels);
        for (const int compression :
             {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS}) {
            for (TiffStyle style :
                 {TiffStyle{}, TiffStyle{.strip_rows = 1000, .mode = "wb8"}, TiffStyle{.tile = 32},
                  TiffStyle{.planar = true}, TiffStyle{.tile = 16, .planar = true}}) {
                style.compression = compression;
                EXPECT_EQ(read_pixels(write_tiff(path, picture, style)), picture.pixels)
                    << channels << " " << compression << " " << style.tile;
            }
        }
    }
}

TEST_F(Sources, OneHugeCompressedStripIsStreamed) {
    Picture picture{{4100, 1100}, 4, random_bytes(100'000, 0)};
    picture.pixels.resize(picture.row_bytes() * 1100, 7);
    for (const int compression : {COMPRESSION_PACKBITS, COMPRESSION_ADOBE_DEFLATE}) {
        write_tiff(path, picture, {.compression = compression, .strip_rows = 1100});
        EXPECT_EQ(open_decoder(std::make_shared<io::InputFile>(path), 0)->block_rows, 0);
        EXPECT_TRUE(read_pixels(path) == picture.pixels);
    }
    ByteVector bytes = read_file(path);
    bytes[5000] ^= 1;
    write_file(path, bytes);
    EXPECT_CONTAINS(error_of([&] { read_pixels(path); }), "damaged");
}

TEST_F(Sources, PngAndJpegGiveTheirPixels) {
    for (const bool in_passes : {false, true}) {
        for (const int channels : {1, 3}) {
            const Picture picture = noise({75, 43}, channels);
            EXPECT_EQ(read_pixels(write_png(path, picture, in_passes)), picture.pixels);
        }
        for (const int channels : {1, 3, 4}) {
            const Picture picture = gradient({175, 143}, channels);
            EXPECT_LT(mean_difference(read_pixels(write_jpeg(path, picture, in_passes)), picture.pixels), 1)
                << channels;
        }
    }
}

TEST_F(Sources, AProgressiveJpegTooLargeForMemoryGoesThroughTheSpool) {
    const ByteVector expected = read_pixels(write_jpeg(path, noise({301, 203}, 3), true));
    {
        const Source source(std::make_shared<io::InputFile>(path), 0, {}, {1000, folder / "spool"});
        const auto reader = source.reader();
        for (std::size_t y = 0; y < 203; ++y)
            ASSERT_TRUE(std::equal(&expected[y * 903], &expected[y * 903] + 903, reader->row(y))) << y;
        EXPECT_EQ(list_folder(folder / "spool").size(), 1U);
    }
    EXPECT_EQ(list_folder(folder / "spool"), Names{});
}

TEST_F(Sources, AlphaIsFlattenedOntoPaper) {
    EXPECT_EQ(read_pixels(write_png(path, {{3, 1}, 2, {55, 255, 55, 0, 55, 51}, true})),
              (ByteVector{55, 255, 255, 0, 215, 51}));
    EXPECT_EQ(read_pixels(write_tiff(path, {{1, 1}, 5, {100, 200, 0, 255, 51}, true})),
              (ByteVector{20, 40, 0, 51, 51, 0, 0, 0}));
}

TEST_F(Sources, ResolutionAndProfileAreRead) {
    Picture picture = gradient({8, 8}, 3);
    const std::array primaries{0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06};
    picture.profile = make_gamma_profile(2.2, &primaries);
    for (const double dpi : {72.0, 0.0}) {
        picture.dpi = dpi;
        for (const std::string& file : {write_tiff(folder / "t", picture), write_png(folder / "p", picture),
                                        write_jpeg(folder / "j", picture)}) {
            const Image image = open_source(file)->image();
            EXPECT_EQ(image.profile, picture.profile) << file;
            EXPECT_NEAR(image.resolution.absolute ? image.resolution.y : 0, dpi, 1e-6) << file;
        }
    }
}

TEST_F(Sources, AllEightOrientationsAreSeenUpright) {
    const std::vector<ByteVector> seen{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                       {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                       {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
    Picture picture{{3, 2}, 1, seen[0]};
    for (picture.orientation = 1; picture.orientation <= 8; ++picture.orientation) {
        EXPECT_EQ(read_pixels(write_tiff(path, picture)), seen[picture.orientation - 1])
            << picture.orientation;
        EXPECT_EQ(open_source(write_jpeg(path, picture))->image().size.width,
                  picture.orientation < 5 ? 3 : 2);
    }
}

TEST_F(Sources, ThumbnailsAreNotPages) {
    write_tiff(path, noise({9, 9}, 3));
    write_tiff(path, noise({2, 2}, 3), {.thumbnail = true, .mode = "a"});
    write_tiff(path, noise({7, 7}, 1), {.mode = "a"});
    const auto file = std::make_shared<io::InputFile>(path);
    const std::vector<ImageId> pages = list_images(file);
    ASSERT_EQ(pages.size(), 2);
    EXPECT_EQ(probe_image(file, pages[1]).size.width, 7);
}

TEST_F(Sources, AFileCutAnywhereIsAnError) {
    const Picture picture = noise({60, 50}, 3);
    for (const std::string& file :
         {write_jpeg(folder / "a", picture), write_jpeg(folder / "b", picture, true),
          write_png(folder / "c", picture), write_tiff(folder / "d", picture),
          write_tiff(folder / "e", picture, {.compression = COMPRESSION_LZW})}) {
        const ByteVector whole = read_file(file);
        for (auto kept = std::ssize(whole) - 1; kept > 8; kept = kept * 7 / 8) {
            write_file(path, {whole.begin(), whole.begin() + kept});
            EXPECT_CONTAINS(error_of([&] { read_pixels(path); }), "truncated") << file << " cut at " << kept;
        }
    }
}

TEST_F(Sources, DamageInTheMiddleIsAnError) {
    const Picture picture = noise({160, 160}, 3);
    for (const std::string& file :
         {write_jpeg(folder / "a", picture), write_png(folder / "b", picture),
          write_tiff(folder / "c", picture, {.compression = COMPRESSION_ADOBE_DEFLATE}),
          write_tiff(folder / "d", picture, {.compression = COMPRESSION_JPEG, .strip_rows = 160})}) {
        ByteVector bytes = read_file(file);
        std::fill_n(&bytes[bytes.size() / 3], bytes.size() / 5, 0);
        write_file(path, bytes);
        EXPECT_CONTAINS(error_of([&] { read_pixels(path); }), "damaged") << file;
    }
}

TEST_F(Sources, NoFlippedBitInDeflateDataChangesThePixelsUnnoticed) {
    const Picture picture = gradient({90, 40}, 3);
    const ByteVector whole =
        read_file(write_tiff(path, picture, {.compression = COMPRESSION_ADOBE_DEFLATE, .strip_rows = 40}));
    for (std::size_t at = 8; at < 300; ++at) {
        ByteVector bytes = whole;
        bytes.at(at) ^= 1 << at % 8;
        write_file(path, bytes);
        error_of([&] { EXPECT_TRUE(read_pixels(path) == picture.pixels) << at; });
    }
}

TEST_F(Sources, AJpegMayBePaddedButMayNotLackScans) {
    const Picture picture = gradient({64, 64}, 3);
    ByteVector bytes = read_file(write_jpeg(path, picture));
    bytes.insert(bytes.end() - 2, 64, 0);
    write_file(path, bytes);
    EXPECT_LT(mean_difference(read_pixels(path), picture.pixels), 1);

    bytes = read_file(write_jpeg(path, picture, true));
    const ByteVector start_of_scan{0xff, 0xda};
    bytes.erase(std::find_end(bytes.begin(), bytes.end(), start_of_scan.begin(), start_of_scan.end()),
                bytes.end() - 2);
    write_file(path, bytes);
    EXPECT_CONTAINS(error_of([&] { read_pixels(path); }), "truncated");
}

// The image is larger than the window of decoded rows, so going back makes decoding start again.
TEST_F(Sources, AStreamedImageCanBeReadInAnyOrderByManyThreads) {
    const Picture picture = noise({4000, 5000}, 1);
    const auto source = open_source(write_png(path, picture));
    const auto read = [&](const std::vector<std::size_t>& rows) {
        const auto reader = source->reader();
        return std::ranges::all_of(rows, [&](std::size_t y) {
            return std::equal(&picture.pixels[y * 4000], &picture.pixels[y * 4000] + 4000, reader->row(y));
        });
    };
    auto other = std::async(std::launch::async, read, std::vector<std::size_t>{4900, 17, 4999, 2500});
    EXPECT_TRUE(read({0, 1, 4999, 3, 4400, 100}));
    EXPECT_TRUE(other.get());
}

TEST(Netpbm, EveryBinaryFormGivesItsPixels) {
    using namespace std::string_literals;
    const Folder folder;
    const auto pixels = [&](const std::string& text) { return read_pixels(write_text(folder / "a", text)); };
    EXPECT_EQ(pixels("P4\n# a note\n3 2\n\xa0\x40"), (ByteVector{0, 255, 0, 255, 0, 255}));
    EXPECT_EQ(pixels("P5 2 1 15 \x0f\x05"), (ByteVector{255, 85}));
    EXPECT_EQ(pixels("P5 1 1 65535\n\x12\x34"), (ByteVector{0x34, 0x12}));
    EXPECT_EQ(pixels("P6 1 1 255\n\n\x02\x03"), (ByteVector{10, 2, 3}));
    EXPECT_EQ(pixels("P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE CMYK\nENDHDR\n\1\2\3\4"),
              (ByteVector{1, 2, 3, 4}));
    EXPECT_EQ(pixels("P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\1\0"s),
              (ByteVector{255, 0}));
    EXPECT_CONTAINS(error_of([&] { pixels("P6 2 2 255\nabc"); }), "truncated");
    EXPECT_CONTAINS(error_of([&] { pixels("P6 -2 2 255\nabc"); }), "damaged");
}

}  // namespace
}  // namespace pressfeed::test
