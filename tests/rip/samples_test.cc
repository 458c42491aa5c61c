// Every way that a TIFF can store its samples.
#include <gtest/gtest.h>
#include <tiffio.h>

#include <cmath>
#include <cstring>
#include <future>
#include <set>

#include "rip/source/photoshop.h"
#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

using namespace rip;
using Words = std::vector<std::uint16_t>;

template <typename T>
ByteVector bytes_of(const std::vector<T>& values) {
    ByteVector bytes(values.size() * sizeof(T));
    std::memcpy(bytes.data(), values.data(), bytes.size());
    return bytes;
}

ByteVector resource(std::uint16_t id, ByteVector data) {
    ByteVector block{
        '8', 'B', 'I', 'M', static_cast<std::uint8_t>(id >> 8),    static_cast<std::uint8_t>(id), 0,
        0,   0,   0,   0,   static_cast<std::uint8_t>(data.size())};
    data.resize(io::round_up(data.size(), 2));
    std::ranges::copy(data, std::back_inserter(block));
    return block;
}

/// A saved selection, then a spot that is solid CMYK magenta, at 254 dpi.
ByteVector photoshop_resources() {
    ByteVector all = resource(0x3ed, {0, 254, 0, 0, 0, 1, 0, 1, 0, 254, 0, 0, 0, 1, 0, 1});
    for (const ByteVector& block :
         {resource(0x3ee, {4, 'M', 'a', 's', 'k', 4, 'R', 'o', 's', 0xe9}),
          resource(0x435, {0,  0, 0, 1, 0,   0,   255, 255, 0,   0,   0,   0,   0, 0, 0,
                           50, 0, 0, 2, 255, 255, 0,   0,   255, 255, 255, 255, 0, 0, 2})})
        std::ranges::copy(block, std::back_inserter(all));
    return all;
}

class StoredSamples : public testing::Test {
protected:
    ByteVector pixels(const StoredTiff& stored) { return read_pixels(write_tiff(path, stored, 300)); }
    Drops contone(const StoredTiff& stored, const Settings& settings = printer(8)) {
        return render(make_page(write_tiff(path, stored, 0), stored.size, settings), 5);
    }

    Folder folder;
    const std::string path = folder / "image";
};

TEST_F(StoredSamples, EveryDepthFromOneToSixteenBitsSpansPaperToSolid) {
    for (int bits = 1; bits < 16; ++bits) {
        const int largest = (1 << bits) - 1;
        const std::array values{0, largest / 3, largest, largest / 2, 1};
        ByteVector row(io::divide_up(values.size() * bits, 8));
        for (std::size_t bit = 0; bit < values.size() * bits; ++bit)
            row[bit / 8] |= (values[bit / bits] >> (bits - 1 - bit % bits) & 1) << (7 - bit % 8);
        const ByteVector black = contone({{5, 1}, PHOTOMETRIC_MINISWHITE, 1, bits, row})[kBlack];
        for (std::size_t x = 0; x < values.size(); ++x)
            EXPECT_NEAR(black[x], 255.0 * values[x] / largest, x == 0 || x == 2 ? 0 : 1) << bits;
    }
}

TEST_F(StoredSamples, WideSignedAndFloatingSamplesBecomeSixteenBits) {
    const ByteVector expected = bytes_of(Words{0, 0x4000, 0xffff, 0xffff});
    for (const char* mode : {"wl", "wb"}) {
        EXPECT_EQ(pixels({.size = {4, 1},
                          .bits = 32,
                          .rows = bytes_of<std::uint32_t>({0, 1U << 30, ~0U, ~1U}),
                          .mode = mode}),
                  expected);
        EXPECT_EQ(pixels({.size = {4, 1},
                          .bits = 16,
                          .rows = bytes_of<std::int16_t>({-32768, -16384, 32767, 32767}),
                          .format = SAMPLEFORMAT_INT,
                          .mode = mode}),
                  expected);
        EXPECT_EQ(pixels({.size = {4, 1},
                          .bits = 16,
                          .rows = bytes_of(Words{0xbc00, 0x3400, 0x3c00, 0x4400}),
                          .format = SAMPLEFORMAT_IEEEFP,
                          .mode = mode}),
                  expected);
        EXPECT_EQ(pixels({.size = {4, 1},
                          .bits = 64,
                          .rows = bytes_of<double>({-3, 0.25, 1, 9}),
                          .format = SAMPLEFORMAT_IEEEFP,
                          .mode = mode}),
                  expected);
    }
    EXPECT_EQ(pixels({{4, 1}, 1, 1, 24, {0, 0, 0, 0, 0, 0x3d, 0, 0, 0x3f, 0, 0, 0x41}, SAMPLEFORMAT_IEEEFP}),
              expected);
    EXPECT_EQ(pixels({{4, 1},
                      1,
                      1,
                      32,
                      bytes_of<float>({NAN, 0.25F, 1, INFINITY}),
                      SAMPLEFORMAT_IEEEFP,
                      COMPRESSION_ADOBE_DEFLATE,
                      PREDICTOR_FLOATINGPOINT}),
              expected);
}

TEST_F(StoredSamples, EveryLosslessCodecOfLibtiffGivesItsPixels) {
    const Picture picture = noise({64, 40}, 3);
    int tried = 0;
    for (const int codec : {COMPRESSION_LZW, COMPRESSION_PACKBITS, COMPRESSION_ADOBE_DEFLATE,
                            COMPRESSION_LZMA, COMPRESSION_ZSTD, COMPRESSION_LERC}) {
        if (TIFFIsCODECConfigured(codec) == 0) continue;
        EXPECT_EQ(pixels({picture.size, PHOTOMETRIC_RGB, 3, 8, picture.pixels, 1, codec}), picture.pixels)
            << codec;
        ++tried;
    }
    EXPECT_GE(tried, 3);
    const StoredTiff art{{64, 40}, PHOTOMETRIC_MINISWHITE, 1, 1, random_bytes(320, 1)};
    for (const int codec :
         {COMPRESSION_CCITTRLE, COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4, COMPRESSION_JBIG}) {
        StoredTiff packed = art;
        packed.compression = codec;
        if (TIFFIsCODECConfigured(codec) == 0) continue;
        EXPECT_EQ(pixels(packed), pixels(art)) << codec;
    }
}

TEST_F(StoredSamples, YCbCrAndLabHaveTheColoursOfTheirRgb) {
    const Drops rgb = contone({{3, 1}, PHOTOMETRIC_RGB, 3, 8, {255, 255, 255, 119, 119, 119, 180, 100, 60}});
    for (const StoredTiff& stored :
         {StoredTiff{{3, 1}, PHOTOMETRIC_YCBCR, 3, 8, {255, 128, 128, 119, 128, 128, 119, 94, 171}},
          StoredTiff{{3, 1},
                     PHOTOMETRIC_CIELAB,
                     3,
                     32,
                     bytes_of<float>({100, 0, 0, 50, 0, 0, 51.3F, 30.7F, 37.3F}),
                     SAMPLEFORMAT_IEEEFP},
          StoredTiff{{3, 1}, PHOTOMETRIC_CIELAB, 3, 8, {255, 0, 0, 128, 0, 0, 131, 31, 37}},
          StoredTiff{{3, 1},
                     PHOTOMETRIC_CIELAB,
                     3,
                     16,
                     bytes_of(Words{65535, 0, 0, 32790, 0, 0, 33600, 7850, 9550})}}) {
        const Drops drops = contone(stored);
        for (int ink = 0; ink < kInkCount; ++ink) {
            EXPECT_EQ(drops[ink][0], 0) << stored.photometric;
            EXPECT_LT(mean_difference(drops[ink], rgb[ink]), 2) << stored.photometric << " " << ink;
        }
    }
}

TEST_F(StoredSamples, SixteenBitsKeepMoreThan256TonesThroughReductionAndScreen) {
    // 24 tones within two steps of 8 bits, each on a whole tile of the screen.
    Words ramp;
    for (int tone = 0; tone < 24; ++tone) ramp.resize(ramp.size() + 3UL * 300, 30'000 + 20 * tone);
    Settings settings = printer(1);
    settings.filter = Filter::nearest;
    for (const int channels : {1, 3}) {
        write_tiff(path,
                   {{900U / channels, 24},
                    channels == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB,
                    channels,
                    16,
                    bytes_of(ramp)},
                   300);
        const ByteVector ink =
            render(make_page(path, {256, 24 * 256}, settings), 999)[channels == 1 ? kBlack : 0];
        std::set<double> tones;
        for (auto tile = ink.begin(); tile != ink.end(); tile += 65536)
            tones.insert(mean({tile, tile + 65536}));
        EXPECT_EQ(tones.size(), 24U) << channels;
    }
}

TEST_F(StoredSamples, ExtraSamplesFollowTheirTagOnEveryTarget) {
    const auto repeated = [](const ByteVector& pixel) { return flat({37, 2}, pixel).pixels; };
    on_every_target([&](const std::string& target) {
        SCOPED_TRACE(target);
        StoredTiff stored{{37, 2}, PHOTOMETRIC_RGB, 5, 8, repeated({50, 100, 0, 102, 9})};
        stored.extras = {EXTRASAMPLE_UNASSALPHA, EXTRASAMPLE_UNSPECIFIED};
        EXPECT_EQ(pixels(stored), repeated({173, 193, 153, 9, 102, 0, 0, 0}));
        stored.extras[0] = EXTRASAMPLE_ASSOCALPHA;
        EXPECT_EQ(pixels(stored), repeated({203, 253, 153, 9, 102, 0, 0, 0}));

        stored = {{37, 2},
                  PHOTOMETRIC_SEPARATED,
                  10,
                  16,
                  repeated(bytes_of(Words{1, 2, 3, 4, 5, 6, 7, 8, 9, 65535}))};
        stored.extras = {0, 0, 0, 0, 0, EXTRASAMPLE_UNASSALPHA};
        EXPECT_EQ(pixels(stored), repeated(bytes_of(Words{1, 2, 3, 4, 5, 6, 7, 8, 9, 65535, 0, 0})));
    });
}

TEST_F(StoredSamples, PhotoshopsSpotsAreInvertedAndItsSelectionsAreNotInk) {
    StoredTiff stored{
        {3, 1}, PHOTOMETRIC_SEPARATED, 6, 8, {0, 0, 0, 0, 0, 255, 0, 0, 90, 0, 0, 0, 0, 102, 0, 0, 0, 153}};
    stored.extras = {0, 0};
    stored.photoshop = photoshop_resources();
    Settings settings = printer(8);
    EXPECT_EQ(contone(stored, settings), (Drops{{0, 0, 0}, {0, 255, 163}, {0, 90, 0}, {0, 0, 0}}));
    EXPECT_EQ(open_source(path)->image().resolution.x, 254);

    settings.inks.push_back({.name = "ROSé", .bits = 8});
    EXPECT_EQ(contone(stored, settings),
              (Drops{{0, 0, 0}, {0, 0, 102}, {0, 90, 0}, {0, 0, 0}, {0, 255, 102}}));
    settings.spots["rosé"] = "Yellow";
    EXPECT_EQ(contone(stored, settings),
              (Drops{{0, 0, 0}, {0, 0, 102}, {0, 255, 102}, {0, 0, 0}, {0, 0, 0}}));
    settings.spots["rosé"] = "omit";
    EXPECT_EQ(contone(stored, settings), (Drops{{0, 0, 0}, {0, 0, 102}, {0, 90, 0}, {0, 0, 0}, {0, 0, 0}}));
}

TEST_F(StoredSamples, PhotoshopsResourcesMayEndAnywhereAndGiveAJpegItsResolution) {
    const ByteVector whole = photoshop_resources();
    for (std::size_t size = 0; size <= whole.size(); ++size)
        EXPECT_LE(PhotoshopResources({whole.data(), size}).channels.size(), 2U);

    Picture picture = gradient({8, 8}, 3);
    picture.dpi = 0;
    ByteVector jpeg = read_file(write_jpeg(path, picture));
    ByteVector marker{0xff, 0xed, 0, static_cast<std::uint8_t>(16 + whole.size())};
    std::ranges::copy("Photoshop 3.0", std::back_inserter(marker));
    std::ranges::copy(whole, std::back_inserter(marker));
    jpeg.insert(jpeg.begin() + 2, marker.begin(), marker.end());
    write_file(path, jpeg);
    EXPECT_EQ(open_source(path)->image().resolution.y, 254);
}

TEST_F(StoredSamples, NamedInksGoByTheirNames) {
    StoredTiff stored{{1, 1}, PHOTOMETRIC_SEPARATED, 4, 8, {10, 20, 30, 255}};
    stored.extras = {EXTRASAMPLE_UNASSALPHA};
    stored.ink_names = {"black", "Orange", "Cyan"};
    Settings settings = printer(8);
    settings.inks.push_back({.name = "Orange", .bits = 8});
    EXPECT_EQ(contone(stored, settings), (Drops{{30}, {0}, {0}, {10}, {20}}));
    settings.inks.push_back({.name = "Light Cyan", .bits = 8, .channel = 0, .strength = 0.5});
    EXPECT_EQ(contone(stored, settings), (Drops{{0}, {0}, {0}, {10}, {20}, {60}}));
}

TEST_F(StoredSamples, ThreadsShareCompressedBlocksInAnyOrder) {
    const Picture picture = noise({3000, 3000}, 1);
    const auto source = open_source(write_tiff(path, picture, {.compression = COMPRESSION_PACKBITS}));
    const auto read = [&](std::size_t step) {
        const auto reader = source->reader();
        std::size_t wrong = 0;
        for (std::size_t y = 0; y < 9000; y += step)
            wrong += std::memcmp(reader->row(y % 3000), &picture.pixels[y % 3000 * 3000], 3000) != 0 ? 1 : 0;
        return wrong;
    };
    std::array others{std::async(std::launch::async, read, 7), std::async(std::launch::async, read, 311)};
    EXPECT_EQ(read(7) + others[0].get() + others[1].get(), 0U);
}

}  // namespace
}  // namespace pressfeed::test
