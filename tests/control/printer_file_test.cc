// Printer files and the tables that they name.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>

#include "control/printer/printer.h"
#include "control/protocol/job.h"
#include "tests/support/program.h"
#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

const std::string kExamples = PRESSFEED_PRINTERS;
constexpr const char* kCmyk = "version = 1\ninks = ['Cyan', 'Magenta', 'Yellow', 'Black']\n";

class PrinterFile : public testing::Test {
protected:
    rip::Settings load(const std::string& text, const std::string& medium = "",
                       const std::string& mode = "") {
        return control::settings_of(control::load_printer({write_text(file, text), medium, mode}).printer);
    }
    rip::Settings with_table(const std::string& key, const std::string& table) {
        write_text(folder / "t", table);
        return load(fmt::format("{}[ink.Magenta]\n{} = 't'", kCmyk, key));
    }

    Folder folder;
    const std::string file = folder / "p.toml";
    const std::string out = folder / "out";
    const std::string image = write_tiff(folder / "a.tif", gradient({101, 40}, 3));
};

TEST_F(PrinterFile, TheExamplesPrintAndTheirPreviewsLookLikeThePlainOne) {
    write_tiff(image, flat({90, 60}, {200, 150, 170}));
    const auto preview = [&](const Names& printer) {
        const Result result =
            print(printer + Names{image, "--format", "null", "--preview", folder / "p.png"});
        EXPECT_EQ(result.status, 0) << result.err;
        return mean(read_pixels(folder / "p.png"));
    };
    const double plain = preview({});
    for (const Names& choice : std::vector<Names>{{"wide-format"},
                                                  {"wide-format", "--mode", "fast"},
                                                  {"wide-format", "--medium", "paper"},
                                                  {"seven-colour"},
                                                  {"label-press"},
                                                  {"label-press", "--medium", "metallic"},
                                                  {"label-press", "--medium", "Paper"}})
        EXPECT_NEAR(preview(Names{"--printer", kExamples + "/" + choice[0] + ".toml"} +
                            Names(choice.begin() + 1, choice.end())),
                    plain, 2.5)
            << choice.back();
}

TEST_F(PrinterFile, MediaOverrideModesAndFlagsOverrideAll) {
    const std::string text = std::string(kCmyk) +
                             "Total-Limit = '300 %'\nlimit = 90\ndpi = 300\nink.cyan.limit = "
                             "50\n[mode.a]\ndpi = '1200x600'\nlimit = 80\n[mode.b]\n"
                             "[medium.x]\nlimit = 70\n[medium.x.mode.b]\nlimit = 60\n[medium.y]\n";
    EXPECT_EQ(load(text, "y", "a").inks[1].limit, 0.8);
    EXPECT_EQ(load(text, "X", "b").inks[1].limit, 0.6);
    const rip::Settings settings = load(text, "x", "a");
    EXPECT_EQ((std::array{settings.inks[0].limit, settings.inks[1].limit, settings.x_dpi, settings.y_dpi,
                          settings.ink_limit}),
              (std::array{0.5, 0.7, 1200.0, 600.0, 3.0}));
    EXPECT_EQ(error_of([&] { load(text, "x"); }), "--mode: this printer needs a or b");
    const Result result = print({image, "--printer", file, "--medium", "x", "--mode", "a", "--dpi", "150",
                                 "--bits", "4", "--format", "null"});
    EXPECT_EQ(result.text("/pages/0/x_dpi") + " " + result.text("/pages/0/inks/2/bits"), "150.0 4");
}

TEST_F(PrinterFile, AMistakeGetsTheFileTheLineTheKeyAndWhatWasExpected) {
    for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
             {"bits = 3", "bits: expected 1, 2, 4 or 8, not '3'"},
             {"colour_profile = 1", "colour_profile: unknown key; expected version, name,"},
             {"mode.unused.ink.Cyan.limt = 1", "mode.unused.ink.Cyan.limt: unknown key"},
             {"ink.Cyna.limit = 80", "ink.Cyna: unknown key; expected Cyan, Magenta, Yellow or Black"},
             {"width = 1600", "width: expected a length with its unit"},
             {"width = 1600mm", "in 'width = 1600mm'"},
             {"limit = 0.8", "limit: expected a number from 1 to 100, not '0.8'"},
             {"drops = [7, 4]", "drops: expected volumes that rise"},
             {"drops = [1, 2, 3, 4]", "drops: expected at most 3 volume(s) for Cyan at 2 bit(s)"},
             {"caps = [50, 50, 50]", "caps: the largest drop takes no cap"},
             {"curve = [[0, 0], [50, 60], [80, 40], [100, 100]]", "curve: line 3: the curve falls"},
             {"curve = 'gone.csv'", "curve: " + folder / "gone.csv: cannot open"},
             {"profile = 'a.tif'", "profile: " + image + ": not a valid ICC profile"},
             {"screen = 'a.tif'", "screen: " + image + ": expected an 8- or 16-bit grey image"},
             {"ink.Cyan.generate = 'flood'", "ink.Cyan.generate: a process ink cannot be generated"},
             {"spots.Gold = 'Gold'", "spots.Gold: expected process, omit, Cyan,"},
             {"heads = {nozzles = 100, overlap = 60}", "heads.overlap: expected a number from 0 to 50"},
             {"output.names = '../{ink}'", "output.names: expected a file name"},
             {"output.compression = 'g4'", "output.compression: g4 is only for inks of 1 bit"}}) {
        const std::string error = error_of([&, &text = line] { load(kCmyk + text); });
        EXPECT_CONTAINS(error, "p.toml:3: " + message);
    }
    EXPECT_CONTAINS(error_of([&] { load("inks = ['Black']"); }), "p.toml:1: expected 'version = 1'");
    EXPECT_CONTAINS(error_of([&] { load("version = 2"); }), "a later release");
}

TEST_F(PrinterFile, CurvesAreReadAsSpreadsheetsAndArgyllSaveThem) {
    const auto as_utf16 = [](const std::string& ascii) {
        std::string wide = "\xff\xfe";
        for (const char c : ascii) wide.append({c, '\0'});
        return wide;
    };
    const std::string untidy =
        "\ufeffVinyl, 8 pass\r\n\r\nIn;C;M\r\n0;0;0\r\n;;\r\n50;1;37,5\r\n100;2;100\r\nMeasured on "
        "Monday\r\n";
    const std::string cal =
        "CAL\nDEVICE_CLASS \"OUTPUT\"\nCOLOR_REP \"CMYKm\"\nNUMBER_OF_FIELDS 3\nBEGIN_DATA_FORMAT\nCMYKm_I "
        "CMYKm_m CMYKm_M\nEND_DATA_FORMAT\n"
        "NUMBER_OF_SETS 3\nBEGIN_DATA\n0 0 0\n0.5 0.9 0.375\n1.0 1.0 1.0\nEND_DATA\n";
    for (const std::string& table :
         Names{"0,0\n50,37.5\n100,100", untidy, "tone\tmagenta (%)\n255\t100\n127.5\t37.5\n",
               "\"In\",\"MAGENTA\"\n\"50%\",\"37,5 %\"\n\"100%\",\"100 %\"", "0.5  0.375\n1  1\n",
               ",in,m,M\n,50,9,37.5\n,100,99,100\n", as_utf16("50\t37.5\n100\t100"),
               "In,M,Remark\n%,%\n50,37.5,redone\n100,100\nMeasured in,2026", cal})
        EXPECT_EQ(with_table("curve", table).inks[1].curve.points,
                  (std::vector<std::pair<double, double>>{{0, 0}, {0.5, 0.375}, {1, 1}}))
            << table;

    for (const auto& [table, message] : std::vector<std::pair<std::string, std::string>>{
             {"0,0\n50,4o\n100,100", "t: line 2: expected a number, not '4o'"},
             {"0,0\n50,0.4\n100,1", "line 3: a solid would get almost no ink"},
             {"In,Out\n5O,30\n100,100", "line 2: expected a number, not '5O'"},
             {"0,0\n90,80", "line 2: the first column ends at 90"},
             {"50,30\n50,40\n100,100", "line 2: 50 is in line 1 already"},
             {"In,Cyan\n100,100", "expected a column headed Magenta"},
             {"In,M\n50,37,5\n100,100", "line 2: more values than headings"}})
        EXPECT_CONTAINS(error_of([&, &text = table] { with_table("curve", text); }), message);
}

TEST_F(PrinterFile, NozzlesCountFromOneUnlessThereIsANozzleZero) {
    for (const char* table :
         {"Nozzle,Gain\n1,0.5\n3,1.25", "0;50%\n2;125%", "Nozzle,K,M\n1,1,50\n2,1,\n3,1,125"})
        EXPECT_EQ(with_table("gains", table).inks[1].gains, (std::vector<float>{0.5, 1, 1.25})) << table;
    EXPECT_CONTAINS(error_of([&] { with_table("gains", "2,2.5"); }), "expected a gain from 0 to 2");
    EXPECT_CONTAINS(error_of([&] { with_table("gains", "1.000;0,5"); }), "without a thousands mark");
}

TEST_F(PrinterFile, ProcessInksMayHaveAnyNames) {
    write_text(
        file,
        "version = 1\nbits = 8\ninks = ['Photo K', 'C', 'M', 'Y']\nchannels = ['C', 'M', 'Y', 'Photo K']");
    for (const auto& [pixel, inks] :
         {std::pair(ByteVector{55}, ByteVector{200, 0, 0, 0}), {{1, 2, 3, 4}, {4, 1, 2, 3}}}) {
        const Result result = print({write_tiff(image, flat({1, 1}, pixel)), "--printer", file, "-o", out});
        for (int ink = 0; ink < 4; ++ink)
            EXPECT_EQ(read_plane(result.text(fmt::format("/pages/0/inks/{}/file", ink))).packed[0],
                      inks[ink]);
    }
}

TEST_F(PrinterFile, AJobWiderThanThePrinterIsRefused) {
    write_text(file, std::string(kCmyk) + "width = '2in'");
    EXPECT_EQ(print({image, "--printer", file, "--format", "null", "--width", "2in"}).status, 0);
    const Result result =
        print({image, "--printer", file, "-o", out, "--width", "1in", "--repeat", "2x1", "--gap", "1mm"});
    EXPECT_EQ(result.status, 1);
    EXPECT_CONTAINS(result.err, "a.tif: it would print 51.8 mm wide, and the printer prints 50.8 mm");
    EXPECT_EQ(list_folder(out), Names{});
}

TEST_F(PrinterFile, TheOutputLayoutChangesTheFilesAndNotTheHashes) {
    const Names hashes = print({image, "-o", folder / "plain"}).hashes();
    const Plane plain = read_plane(folder / "plain/a_p0001_Magenta.tif");
    for (const char* compression : {"none", "packbits", "lzw", "deflate"}) {
        write_text(file, fmt::format("{}[output]\nrow_padding = 64\nword_order = 'le32'\npolarity = "
                                     "'negative'\nnames = '{{number}} {{ink}}'\ncompression = '{}'",
                                     kCmyk, compression));
        EXPECT_EQ(print({image, "--printer", file, "-o", out}).hashes(), hashes);
        Plane negative = read_plane(out + "/2 Magenta.tif");
        std::ranges::transform(negative.packed, negative.packed.begin(), std::bit_not());
        EXPECT_TRUE(negative.packed == plain.packed) << compression;
        EXPECT_EQ(negative.photometric, 1);
    }
    EXPECT_EQ(print({image, "--printer", file, "-o", out, "--format", "raw"}).hashes(), hashes);
    const ByteVector raw = read_file(out + "/2 Magenta.raw");
    ASSERT_EQ(raw.size(), 56U * 80);
    for (std::size_t i = 0; i < raw.size(); ++i)
        ASSERT_EQ(raw[i ^ 3] ^ 0xff, i % 56 < 51 ? plain.packed[i / 56 * 51 + i % 56] : 0) << i;
    EXPECT_CONTAINS(print({image, "--printer", file, "-o", out, "--copies", "2"}).err,
                    "two planes would have this name");
}

TEST_F(PrinterFile, TheManifestListsThePlanesAndAppearsLast) {
    const Result result = print({image, "-o", out});
    const Result manifest{0, read_text(out + "/a.manifest.json"), ""};
    EXPECT_EQ(manifest.hashes(), result.hashes());
    EXPECT_EQ(manifest.text("/pages/0/inks/3/file"), "a_p0001_Black.tif");

    const io::Descriptor watch(inotify_init(), "inotify");
    inotify_add_watch(watch.get(), out.c_str(), IN_MOVED_TO);
    print({image, "-o", out});
    std::string events(4096, '\0');
    ASSERT_GT(read(watch.get(), events.data(), events.size()), 0);
    EXPECT_GT(events.find("a.manifest.json"), events.rfind(".tif"));
}

TEST_F(PrinterFile, TheCalibrationChartPutsEachWedgeOnItsOwnInkAlone) {
    const Names printer{"--printer", kExamples + "/wide-format.toml"};
    ASSERT_EQ(run(Names{kPressfeed, "chart", folder / "c.tif", "--calibration"} + printer).status, 0);
    const Result result =
        print(printer + Names{folder / "c.tif", "--uncalibrated", "--bits", "8", "--dpi", "100", "-o", out});
    for (std::size_t ink = 0; ink < 6; ++ink) {
        const Plane plane = read_plane(result.text(fmt::format("/pages/0/inks/{}/file", ink)));
        for (std::size_t wedge = 0; wedge < 6; ++wedge)
            EXPECT_EQ(plane.packed[(40 + 70 * wedge) * plane.size.width + 26 + 34UL * 4],
                      wedge == ink ? 51 : 0);
    }
}

}  // namespace
}  // namespace pressfeed::test
