// What PDF and PostScript print as, through the real program.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/pdf.h"
#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

using Box = std::array<std::uint32_t, 4>;

const Amounts kPaper{0, 0, 0, 0};
const Amounts kBlackAlone{0, 0, 0, 255};
const std::string kStates =
    "/ExtGState<</Over<</OP true/op true/OPM 1>>/Half<</ca .5/CA .5>>/Times<</BM/Multiply>>>>";

TEST(DocumentColour, BlackIsOnKAloneHoweverItIsWritten) {
    Pdf pdf;
    const std::string srgb = pdf.stream("/N 3", read_text("/usr/share/color/icc/ghostscript/srgb.icc"));
    const std::string grey = pdf.stream("/N 1", read_text("/usr/share/color/icc/ghostscript/sgray.icc"));
    const std::string group = "/Group<</S/Transparency/CS/DeviceRGB/I true>>";
    pdf.page(
        "0 0 0 rg 0 0 8 72 re f /R cs 0 0 0 scn 8 0 8 72 re f 1 0 0 scn 16 0 8 72 re f /Y cs 0 sc 24 0 8 72 "
        "re f /X Do "
        "0 0 0 RG 8 w 44 0 m 44 72 l S q 8 0 0 72 48 0 cm /I Do Q /Half gs 0 0 1 rg 64 0 8 72 re f",
        fmt::format("/ColorSpace<</R[/ICCBased {}]/Y[/ICCBased {}]>>/XObject<</X {}/I {}>>{}", srgb, grey,
                    pdf.form("0 0 0 rg 32 0 8 72 re f", "", group), pdf.image(flat({2, 2}, {0, 0, 0})),
                    kStates),
        group);
    const Print page(pdf);
    for (const int x : {4, 12, 28, 36, 44}) EXPECT_EQ(page.at(x, 30), kBlackAlone) << x;
    EXPECT_GT(page.at(20, 30)[1], 220) << "red, after black in the same space";
    EXPECT_GT(page.at(52, 30)[0], 150) << "a photograph keeps its rich black";
    EXPECT_EQ(page.at(60, 30), kPaper);
}

TEST(DocumentColour, AFormMaySetAColourInItsCallersSpace) {
    Pdf pdf;
    pdf.page("/DeviceRGB cs /X Do", fmt::format("/XObject<</X {}>>", pdf.form("1 0 0 sc 0 0 72 72 re f")));
    EXPECT_EQ(Print(pdf).at(9, 9), Print(Pdf().page("1 0 0 rg 0 0 72 72 re f")).at(9, 9));
}

TEST(DocumentColour, PlatesAreThoseOfTiffsepWithMoreSpotsThanOneRunHolds) {
    std::string spaces;
    std::string content = ".2 .4 .6 .1 k 0 0 72 36 re f ";
    for (int i = 0; i < 7; ++i) {
        spaces += fmt::format("/S{}{}", i, spot(fmt::format("Spot#20{}", i), "0 1 1 0"));
        content += fmt::format("q {} /S{} cs .8 scn {} 9 18 54 re f Q ",
                               std::array{"/Over gs", "", "/Half gs"}[i % 3], i, 8 * i);
    }
    Pdf pdf;
    spaces += fmt::format("/N[/DeviceN[/Spot#200/Yellow/Spot#205/Spot#206]/DeviceCMYK {}]",
                          pdf.stream("/FunctionType 4/Domain[0 1 0 1 0 1 0 1]/Range[0 1 0 1 0 1 0 1]", "{}"));
    pdf.page(content + "/N cs .3 .5 .7 .9 scn 0 30 72 9 re f /Times gs 1 0 0 0 k 0 50 72 9 re f",
             fmt::format("/ColorSpace<<{}>>{}", spaces, kStates));
    pdf.page("1 0 0 0 k 0 0 50 50 re f /Over gs 0 1 0 0 k 20 20 50 50 re f", kStates);
    const Folder folder;
    const auto differences = differences_from_tiffsep(pdf.write(folder / "a.pdf"));
    EXPECT_EQ(differences.size(), 11 + 4);
    for (const auto& [plate, difference] : differences) EXPECT_LT(difference, 0.5) << plate;
}

TEST(DocumentColour, SpotsAreMergedAfterOverprintingOrLeftOut) {
    Pdf pdf;
    pdf.page("1 0 0 0 k 0 0 72 72 re f /Over gs /A cs 1 scn 0 0 36 72 re f /B cs 1 scn 36 0 36 72 re f",
             fmt::format("/ColorSpace<</A{}/B{}>>{}", spot("Warm", "0 .6 1 0"), spot("CutContour", "0 1 0 0"),
                         kStates));
    const Print page(pdf, {"--spot", "cutcontour=omit"});
    EXPECT_EQ(page.at(9, 9), (Amounts{255, 153, 255, 0}));
    EXPECT_EQ(page.at(60, 9), (Amounts{255, 0, 0, 0}));
    EXPECT_CONTAINS(page.result.text("/warnings"), "'Warm' is merged into process colour");
    EXPECT_CONTAINS(page.result.text("/warnings"), "'CutContour' is left out");
}

TEST(DocumentColour, WhiteFromAlphaLiesUnderWhatIsPaintedAndNowhereElse) {
    const Folder folder;
    const std::string printer = write_text(
        folder / "p.toml",
        "version = 1\ninks = ['Cyan', 'Magenta', 'Yellow', 'Black', 'White']\nink.White.generate = 'alpha'");
    const Print page(Pdf().page("1 g 0 0 18 72 re f 0 g 18 0 18 72 re f /Half gs 36 0 18 72 re f", kStates),
                     {"--printer", printer});
    EXPECT_EQ(page.at(9, 9), (Amounts{0, 0, 0, 0, 255}));
    EXPECT_EQ(page.at(27, 9), (Amounts{0, 0, 0, 255, 255}));
    EXPECT_NEAR(page.at(45, 9)[4], 128, 2);
    EXPECT_EQ(page.at(63, 9), Amounts(5));
}

TEST(DocumentColour, OnlyAnnotationsAndLayersThatPrintDo) {
    Pdf pdf;
    const auto stamp = [&](int x, int flags) {
        return fmt::format("<</Subtype/Stamp/F {}/Rect[{} 0 {} 72]/AP<</N {}>>>>", flags, x, x + 18,
                           pdf.form("0 0 999 999 re f"));
    };
    const std::string layer = pdf.object("<</Type/OCG/Name(Guides)>>");
    pdf.catalogue = fmt::format("/OCProperties<</OCGs[{0}]/D<</OFF[{0}]>>>>", layer);
    pdf.page("/OC /L BDC 54 0 18 72 re f EMC", fmt::format("/Properties<</L {}>>", layer),
             fmt::format("/Annots[{}{}{}]", stamp(0, 4), stamp(18, 0), stamp(36, 6)));
    const Print page(pdf);
    EXPECT_EQ(page.at(9, 30), kBlackAlone);
    for (const int x : {27, 45, 63}) EXPECT_EQ(page.at(x, 30), kPaper) << x;
}

TEST(DocumentGeometry, BoxesRotationAndScale) {
    const auto page = [](const std::string& entries) {
        return Pdf().page("30.25 40.25 9.5 19.5 re f", "",
                          "/MediaBox[0 0 200 100]/CropBox[10 20 110 80]/TrimBox[20 30 60 70]" + entries);
    };
    const auto check = [](const Print& print, rip::Size size, Box inked) {
        EXPECT_EQ(print.planes[0].size, size);
        EXPECT_EQ(print.inked(), inked);
    };
    check(Print(page("")), {100, 60}, {20, 20, 30, 40});
    check(Print(page(""), {"--box", "media"}), {200, 100}, {30, 40, 40, 60});
    check(Print(page(""), {"--box", "trim"}), {40, 40}, {10, 10, 20, 30});
    check(Print(page("/Rotate 90")), {60, 100}, {20, 20, 40, 30});
    check(Print(page("/Rotate -90"), {"--rotate", "90", "--mirror"}), {100, 60}, {70, 20, 80, 40});
    check(Print(page("/UserUnit 2")), {200, 120}, {40, 40, 60, 80});
    check(Print(page(""), {"--width", "200pt", "--dpi", "72x36"}), {200, 60}, {40, 20, 60, 40});
    check(Print(page(""),
                {"--crop", "10pt:10pt:50pt:40pt", "--margin", "5pt", "--repeat", "2x3", "--gap", "1pt"}),
          {111, 132}, {15, 15, 76, 117});
    EXPECT_CONTAINS(Print(page(""), {"--box", "bleed"}).result.text("/warnings"), "no BleedBox");
}

TEST(DocumentGeometry, EpsIsItsBoundingBoxAndPostScriptHasPagesOfItsOwnSizes) {
    const Folder folder;
    const Print eps(write_text(folder / "a.eps",
                               "%!PS-Adobe-3.0 EPSF-3.0\r%%BoundingBox: (atend)\r%%EndComments\r0 0 0 "
                               "setrgbcolor 110.25 210.25 9.5 9.5 rectfill\r"
                               "%%Trailer\r%%BoundingBox: 100 200 150 240\r%%EOF\r"));
    EXPECT_EQ(eps.planes[0].size, (rip::Size{50, 40}));
    EXPECT_EQ(eps.inked(), (Box{10, 20, 20, 30}));
    EXPECT_EQ(eps.at(15, 25), kBlackAlone);

    const Print pages(write_text(folder / "b",
                                 "%!\n1 1 3 {10 mul /w exch def << /PageSize [w 50] >> setpagedevice "
                                 "/Nowhere-Bold 9 selectfont 0 0 moveto (a) show showpage} for"),
                      {"--pages", "2-"});
    EXPECT_EQ(pages.result.number("/pages/0/width"), 20);
    EXPECT_EQ(pages.result.number("/pages/1/width"), 30);
    EXPECT_CONTAINS(pages.result.text("/warnings"), "'Nowhere-Bold' is not embedded");
}

TEST(Document, HashesDoNotDependOnBandsThreadsOrProducers) {
    Pdf pdf;
    for (int i = 0; i < 5; ++i)
        pdf.page(fmt::format("{} BT /F 30 Tf 5 {} Td (Page {}) Tj ET 0 0 m 30 99 60 0 144 288 c S",
                             i % 2 == 0 ? "" : "1 0 .5 rg", 40 * i, i),
                 "", "/MediaBox[0 0 144 288]");
    const Folder folder;
    const Names job{pdf.write(folder / "a.pdf"), "--format", "null", "--dpi", "300"};
    const Names hashes = print(job).hashes();
    EXPECT_EQ(print(job + Names{"--threads", "1", "--band-size", "7KiB"}).hashes(), hashes);
    EXPECT_EQ(
        print(job + Names{"--producers", "2", "--transport", "socket", "--band-size", "100KiB"}).hashes(),
        hashes);
    EXPECT_EQ(print(job + Names{"--producers", "2", "--pages", "4", "--band-size", "30KiB"}).hashes(),
              Names(&hashes[12], &hashes[16]));
}

TEST(Document, InspectTellsWhatPagesHold) {
    Pdf pdf;
    const std::string logo = pdf.form("q 36 0 0 72 0 0 cm /I Do Q",
                                      fmt::format("/XObject<</I {}>>", pdf.image(noise({100, 100}, 4))));
    const std::string resources = fmt::format("/XObject<</L {}>>/ColorSpace<</A{}/Unused{}>>{}", logo,
                                              spot("Gold", "0 0 1 0"), spot("Silver", "0 0 0 .2"), kStates);
    pdf.page("/L Do", resources)
        .page(".5 0 0 .5 0 0 cm /L Do /Half gs /A cs BT /F 9 Tf (a) Tj ET", resources);
    const Folder folder;
    const Result report = run({kPressfeed, "inspect", pdf.write(folder / "a.pdf"), "--json"});
    EXPECT_EQ(report.text("/pages/0/transparency"), "false");
    EXPECT_EQ(report.text("/pages/0/spots"), "[]");
    EXPECT_EQ(report.number("/pages/0/images/0/x_dpi"), 200);
    EXPECT_EQ(report.number("/pages/1/images/0/y_dpi"), 200);
    EXPECT_EQ(report.text("/pages/1/transparency"), "true");
    EXPECT_EQ(report.text("/pages/1/spots"), R"(["Gold"])");
    EXPECT_EQ(report.text("/pages/1/fonts/0/embedded"), "false");
    EXPECT_EQ(report.number("/pages/1/reused/1/pages"), 2);
    EXPECT_CONTAINS(run({kPressfeed, "inspect", folder / "a.pdf"}).out, "only 100 dpi");
    EXPECT_CONTAINS(run({kPressfeed, "inspect", write_png(folder / "a.png", noise({300, 150}, 3))}).out,
                    "25.4 x 12.7 mm");
}

TEST(Document, PagesThatCannotKeepUpAreSpooledBeforeThePressStarts) {
    Pdf pdf;
    std::string heavy;
    for (int i = 0; i < 4000; ++i) heavy += fmt::format("{} 0 m 0 {} 72 72 9 72 c S\n", i % 71, i % 67);
    for (int page = 0; page < 24; ++page) pdf.page(page == 20 ? heavy : "9 9 50 50 re f");
    const Folder folder;
    const Names job{pdf.write(folder / "a.pdf"), "--format", "null", "--spool", folder / "spool"};
    const Result paced = print(job + Names{"--rate", "8MiB/s", "--reaction", "0.5s"});
    EXPECT_EQ(paced.hashes(), print(job).hashes());
    EXPECT_CONTAINS(paced.text("/warnings"), "spooled before the start");
    EXPECT_EQ(list_folder(folder / "spool"), Names());

    const Result hopeless = print(job + Names{"--rate", "100TB/s", "--reaction", "0.00001ms"});
    EXPECT_CONTAINS(hopeless.err, "cannot hold its rate");
    EXPECT_EQ(hopeless.number("/bytes"), 0);
}

}  // namespace
}  // namespace pressfeed::test
