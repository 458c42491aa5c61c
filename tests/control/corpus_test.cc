// Public files from other programs. PRESSFEED_CORPUS names their folder.
#include <gtest/gtest.h>

#include <map>

#include "tests/support/pdf.h"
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

TEST_F(Corpus, EveryImagePrints) {
    Names printable;
    for (const char* kind : {"jpeg", "png", "tiff"}) {
        for (const std::string& name : list_folder(root / kind)) printable.push_back(root / kind / name);
    }
    ASSERT_GT(printable.size(), 40);
    const Result result = print(printable + Names{"--format", "null", "--width", "1in"});
    EXPECT_EQ(result.hashes().size(), 4 * (printable.size() + 2));  // One TIFF has three pages.
}

TEST_F(Corpus, EveryDocumentPrints) {
    const Folder folder;
    Names files;
    for (const char* kind : {"pdf", "ps"}) {
        for (const std::string& name : list_folder(root / kind)) files.push_back(root / kind / name);
    }
    const Result result = print(files + Names{"--format", "null", "--dpi", "36", "--password-file",
                                              write_text(folder / "key", "openpassword")});
    EXPECT_EQ(result.hashes().size(), 4 * 38);
}

TEST_F(Corpus, PlatesAreThoseOfTiffsep) {
    for (const char* name :
         {"pdf/seven_spots_overprint.pdf", "pdf/tritone.pdf", "pdf/named_colors.pdf", "pdf/blendmode.pdf",
          "pdf/transparency_group.pdf", "pdf/function_based_shading_cmyk.pdf",
          "pdf/tiling_patterns_variations.pdf", "pdf/page-box.pdf", "ps/spots.ps"}) {
        for (const auto& [plate, difference] : differences_from_tiffsep(root / name))
            EXPECT_LT(difference, 1.0) << name << ' ' << plate;
    }
}

TEST_F(Corpus, AnOutputIntentSaysWhatDeviceCmykMeans) {
    const std::string profile = root / "icc/SWOP2013C3_CRPC5.icc";
    Pdf pdf;
    pdf.catalogue =
        "/OutputIntents[<</S/GTS_PDFX/DestOutputProfile " + pdf.stream("/N 4", read_text(profile)) + ">>]";
    pdf.page(".6 .2 0 0 k 0 0 36 72 re f 0 0 0 1 k 36 0 36 72 re f");
    EXPECT_EQ(Print(pdf, {"--profile", profile}).at(9, 9), (Amounts{153, 51, 0, 0}));
    const Print converted(pdf, {"--profile", root / "icc/chemical_proof_cmyk.icm"});
    EXPECT_GT(mean_difference(converted.at(9, 9), {153, 51, 0, 0}), 2);
    EXPECT_EQ(converted.at(60, 9), (Amounts{0, 0, 0, 255}));
}

TEST_F(Corpus, ResolutionComesFromWhereverTheFileKeepsIt) {
    for (const auto& [name, dpi] : std::map<std::string, double>{{"jpeg/adobe_rgb_sample.jpg", 300},
                                                                 {"jpeg/exif-200dpcm.jpg", 508},
                                                                 {"jpeg/flower.jpg", 180},
                                                                 {"png/rgba.png", 72}}) {
        EXPECT_NEAR(open_source(root / name)->image().resolution.x, dpi, 0.02) << name;
    }
}

TEST_F(Corpus, ARatioWithNoUnitGivesThePixelsShape) {
    const Result result = print({root / "png/cdfn2c08.png", "--format", "null"});
    EXPECT_EQ(result.text("/pages/0/width"), result.text("/pages/0/height"));
}

TEST_F(Corpus, SpotsThatAreMergedOrLeftOutAreReported) {
    const Result result = print({root / "tiff/CMYKSS-Numbered-Overprint.tif", "--dpi", "72", "--format",
                                 "null", "--spot", "spot 2=omit"});
    EXPECT_CONTAINS(result.text("/warnings/0"), "'Spot 1' is merged into process colour");
    EXPECT_CONTAINS(result.text("/warnings/1"), "'Spot 2' is left out");
}

TEST_F(Corpus, PhotoshopsSpotsHaveTheirNamesAndColours) {
    const std::vector<rip::Spot> spots =
        open_source(root / "tiff/CMYKSS-Numbered-Overprint.tif")->image().spots;
    ASSERT_EQ(spots.size(), 2U);
    EXPECT_EQ(spots[1].name, "Spot 2");
    EXPECT_NEAR(spots[1].colour.value_or(rip::SpotColour{}).values[0], 0.8376, 1e-4);
}

TEST_F(Corpus, GreyAndSixColourProfilesAndDeviceLinksPrint) {
    const Folder folder;
    const std::string picture =
        write_tiff(folder / "a.tif", {{3, 1}, 3, {255, 255, 255, 240, 120, 10, 0, 0, 0}});
    const auto planes = [&](const char* profile, const Names& inks) {
        const Result result = print({picture, "--profile", root / "icc" / profile, "--bits", "8", "--dpi",
                                     "300", "-o", folder / "", "--preview", folder / "p.png"});
        EXPECT_EQ(result.hashes().size(), inks.size()) << result.err;
        Drops drops;
        for (const std::string& ink : inks) {
            drops.push_back(read_plane(folder / ("a_p0001_" + ink + ".tif")).packed);
            EXPECT_EQ(drops.back()[0], 0) << profile;
        }
        return drops;
    };
    const ByteVector grey = planes("sGrey-v4.icc", {"Black"})[0];
    EXPECT_NEAR(grey[1], 100, 15);
    EXPECT_EQ(grey[2], 255);
    EXPECT_GT(mean(planes("Artifex_6CLR.icc", {"Ink1", "Ink2", "Ink3", "Ink4", "Ink5", "Ink6"})[4]), 0);

    // The link was made from these two profiles.
    const Drops linked = planes("link_adobergb_to_cmyk.icc", {"Cyan", "Magenta", "Yellow", "Black"});
    write_tiff(picture, {{3, 1},
                         3,
                         {255, 255, 255, 240, 120, 10, 0, 0, 0},
                         false,
                         300,
                         1,
                         read_file(root / "icc/ClayRGB1998.icm")});
    const Drops converted = planes("chemical_proof_cmyk.icm", {"Cyan", "Magenta", "Yellow", "Black"});
    for (int ink = 0; ink < kInkCount; ++ink)
        EXPECT_LT(mean_difference(linked[ink], converted[ink]), 4) << ink;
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
