// Public files from other programs. PRESSFEED_CORPUS names their folder.
#include <gtest/gtest.h>

#include <map>

#include "tests/support/program.h"
#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

class Corpus : public testing::Test {
protected:
    void SetUp() override {
        const char* place = std::getenv("PRESSFEED_CORPUS");
        if (place == nullptr) GTEST_SKIP() << "PRESSFEED_CORPUS is not set";
        root = place;
    }

    std::filesystem::path root;
};

TEST_F(Corpus, EveryImagePrintsOrIsRefusedForWhatItIs) {
    const std::map<std::string, std::string> refused{{"CMYKSS-Numbered-Overprint.tif", "spot colours"},
                                                     {"hopper.Lab.tif", "colour space"},
                                                     {"rgb32f_color.tiff", "floating-point"}};
    Names printable;
    for (const char* kind : {"jpeg", "png", "tiff"}) {
        for (const std::string& name : list_folder(root / kind)) {
            const std::string path = root / kind / name;
            if (!refused.contains(name)) printable.push_back(path);
            if (refused.contains(name)) {
                EXPECT_CONTAINS(print({path}).text("/error"), refused.at(name));
            }
        }
    }
    ASSERT_GT(printable.size(), 40);
    const Result result = print(printable + Names{"--format", "null", "--width", "1in"});
    EXPECT_EQ(result.hashes().size(), 4 * (printable.size() + 2));  // One TIFF has three pages.
}

TEST_F(Corpus, ResolutionComesFromWhereverTheFileKeepsIt) {
    for (const auto& [name, dpi] : std::map<std::string, double>{{"jpeg/adobe_rgb_sample.jpg", 300},
                                                                 {"jpeg/exif-200dpcm.jpg", 508},
                                                                 {"jpeg/flower.jpg", 180},
                                                                 {"png/rgba.png", 72}}) {
        EXPECT_NEAR(open_source(root / name)->image().resolution.x, dpi, 0.02) << name;
    }
}

TEST_F(Corpus, PaperStaysBlankWithEveryPrinterProfile) {
    for (const char* profile : {"icc/chemical_proof_cmyk.icm", "icc/SWOP2013C3_CRPC5.icc"}) {
        rip::Settings settings = printer(4);
        settings.profile = rip::read_output_profile(root / profile);
        Picture white = flat({2, 2}, {255, 255, 255});
        white.profile = read_file(root / "icc/sRGB_v4_ICC_preference.icc");
        for (const ByteVector& plane : render(white, {256, 256}, settings))
            EXPECT_EQ(mean(plane), 0) << profile;
    }
}

}  // namespace
}  // namespace pressfeed::test
