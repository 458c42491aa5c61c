// Each short cut against Ghostscript's drawing of the whole page.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/pdf.h"
#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

const std::string kLetter = "/MediaBox[0 0 612 792]";
const std::string kStates = "/ExtGState<</Over<</OP true/op true/OPM 1>>/Half<</ca .5>>>>";

/// For each page, those that its report names.
Names short_cuts_of(const std::string& path) {
    const Result result = print({path, "--format", "null", "--dpi", "20"});
    Names pages;
    for (std::string page; result.has(page = fmt::format("/pages/{}/short_cuts", pages.size()));)
        pages.push_back(result.text(page));
    return pages;
}

const std::string kNone = "[]";
const std::string kShared = R"(["shared backdrop"])";
const std::string kPhotograph = R"(["photograph"])";

void expect_as_full_render(const std::string& path, const Names& options) {
    const Names job = Names{path, "--format", "null"} + options;
    EXPECT_EQ(print(job).hashes(), print(job + Names{"--full-render"}).hashes())
        << fmt::format("{}", fmt::join(options, " "));
}

TEST(ShortCuts, BlackAndGreyPagesAreDrawnWithoutColour) {
    Pdf pdf;
    const std::string text = " BT /F 20 Tf 3 30 Td (Right) Tj ET 0 0 m 72 9 40 40 9 72 c S";
    pdf.page("0 0 0 rg 0 0 40 40 re f 1 1 1 rg 9 9 9 9 re f 0 0 0 1 k" + text);
    pdf.page("q 50 0 0 50 0 0 cm /I Do Q .37 g 0 0 0 .61 K" + text,
             fmt::format("/XObject<</I {}>>", pdf.image(noise({16, 16}, 1))));
    pdf.page("0 0 .01 rg" + text);
    const Folder folder;
    EXPECT_EQ(short_cuts_of(pdf.write(folder / "a.pdf")), (Names{R"(["black"])", R"(["grey"])", kNone}));
    expect_as_full_render(folder / "a.pdf", {"--dpi", "601"});
    expect_as_full_render(folder / "a.pdf", {"--bits", "8", "--dpi", "150"});
}

TEST(ShortCuts, BlackPagesStayAlikeWhenGhostscriptIsStartedAfresh) {
    Pdf pdf;
    for (int page = 0; page < 420; ++page) pdf.page("BT /F 20 Tf 3 30 Td (Right) Tj ET");
    const Folder folder;
    const Result result =
        print({pdf.write(folder / "a.pdf"), "--format", "null", "--dpi", "50", "--threads", "1"});
    EXPECT_EQ(result.text("/pages/419/inks"), result.text("/pages/0/inks"));
    EXPECT_NE(result.text("/pages/419/inks/3/drops"), "0");
}

/// Artwork that only Ghostscript can draw, under each of these.
std::string write_mailing(const Folder& folder, const Names& overlays) {
    Pdf pdf;
    const std::string artwork =
        pdf.form("q 600 20 -20 700 20 30 cm /I Do Q 1 0 0 rg 99 99 300 300 re f",
                 fmt::format("/XObject<</I {}>>{}", pdf.image(noise({40, 50}, 4)), kStates));
    const std::string code = pdf.image(noise({9, 9}, 3));
    for (std::size_t i = 0; i < overlays.size(); ++i) {
        pdf.page(fmt::format("0 0 1 rg 0 0 50 50 re f q /A{} Do {} BT /F 90 Tf 60 {} Td (Dear {}) Tj ET Q", i,
                             overlays[i], 100 * i + 50, i),
                 fmt::format("/XObject<</A{} {}/Q {}>>{}", i, artwork, code, kStates), kLetter);
    }
    return pdf.write(folder / "a.pdf");
}

TEST(ShortCuts, ASharedBackdropGivesTheVerySameDrops) {
    const Folder folder;
    const std::string path = write_mailing(
        folder, {"0 g", "1 g", ".5 g", "q 99.3 0 0 99.3 400 300.4 cm /Q Do Q", "/Over gs 0 0 0 1 k",
                 "1 0 0 rg 0 0 300 600 re f /Over gs 0 0 0 1 k", "/Half gs", "/Over gs 1 0 0 0 k"});
    EXPECT_EQ(short_cuts_of(path), Names(6, kShared) + Names(2, kNone));
    expect_as_full_render(path, {"--dpi", "100"});
    expect_as_full_render(path, {"--dpi", "50", "--bits", "1", "--repeat", "2x2", "--margin", "3.1mm",
                                 "--rotate", "90", "--memory", "64KiB"});
    expect_as_full_render(path, {"--dpi", "50", "--band-size", "20KiB", "--printer",
                                 write_text(folder / "p.toml", R"(version = 1
inks = ['Cyan', 'Magenta', 'Yellow', 'Black', 'Varnish']
heads = {nozzles = 150, overlap = 20}
ink.Varnish = {generate = 'coverage', bits = 1}
ink.Cyan = {offset = ['0.3in', '1in']})")});
}

TEST(ShortCuts, AWatermarksTransparencyStaysOutOfTheOverlay) {
    Pdf pdf;
    const std::string mark = pdf.form("1 0 0 0 k 0 0 600 700 re f");
    for (int page = 0; page < 3; ++page)
        pdf.page("q /Half gs /A Do Q 0 1 0 0 k BT /F 90 Tf 60 99 Td (Draft) Tj ET",
                 fmt::format("/XObject<</A {}>>{}", mark, kStates), kLetter);
    const Folder folder;
    EXPECT_EQ(short_cuts_of(pdf.write(folder / "a.pdf")), Names(3, kShared));
    expect_as_full_render(folder / "a.pdf", {"--dpi", "72"});
}

TEST(ShortCuts, BackdropsThatDifferInAnyWayAreNotShared) {
    Pdf pdf;
    const std::string artwork = pdf.form("q 600 9 0 700 0 0 cm /I Do Q 0 0 99 99 re f",
                                         fmt::format("/XObject<</I {}>>", pdf.image(noise({9, 9}, 3))));
    for (const auto& [before, alpha] : std::vector<std::pair<const char*, int>>{
             {"", 1}, {"", 1}, {"", 1}, {"1 g", 1}, {"1 0 0 1 1 0 cm", 1}, {"", 0}})
        pdf.page(fmt::format("/S gs {} /A Do", before),
                 fmt::format("/XObject<</A {}>>/ExtGState<</S<</ca {}>>>>", artwork, alpha), kLetter);
    const Folder folder;
    EXPECT_EQ(short_cuts_of(pdf.write(folder / "a.pdf")), Names(3, kShared) + Names(3, kNone));
}

TEST(ShortCuts, APhotographGoesThroughOurScalerAndLandsWhereGhostscriptPutsIt) {
    const Folder folder;
    const Picture picture = gradient({400, 300}, 3);
    Picture jpeg = picture;
    jpeg.orientation = 6;  // A PDF takes no notice of that.
    jpeg.pixels = read_file(write_jpeg(folder / "a.jpg", jpeg));
    Picture inverted = gradient({400, 300}, 4);
    inverted.pixels = read_file(write_jpeg(folder / "b.jpg", inverted));
    const std::string caption = " 1 g BT /F 20 Tf 30 30 Td (Dusk) Tj ET";
    for (const auto& [content, image, entries] : std::vector<std::tuple<std::string, Picture, std::string>>{
             {"q 120 0 0 90 10.3 20.2 cm /I Do Q" + caption, picture, ""},
             {"1 g 0 0 144 144 re f 0 -200 150 0 -3.1 170.2 cm /I Do", jpeg, "/Filter/DCTDecode"},
             {"20.3 20.3 100.4 60.4 re W n -130 0 0 100 140 0 cm /I Do", inverted,
              "/Filter/DCTDecode/Decode[1 0 1 0 1 0 1 0]"},
             {"144 0 0 -144 0 144 cm /I Do", gradient({400, 300}, 1), ""}}) {
        Pdf pdf;
        pdf.page(content, fmt::format("/XObject<</I {}>>", pdf.image(image, entries)),
                 "/MediaBox[0 0 144 144]");
        ASSERT_EQ(short_cuts_of(pdf.write(folder / "a.pdf")), Names{kPhotograph}) << content;
        const Names options{"--dpi", "400", "--repeat", "2x1", "--margin", "1mm"};
        const Print quick(pdf, options);
        const Print full(pdf, options + Names{"--full-render"});
        EXPECT_EQ(quick.inked(), full.inked()) << content;
        for (int ink = 0; ink < kInkCount; ++ink)
            EXPECT_LT(mean_difference(quick.planes[ink].packed, full.planes[ink].packed), 1.5)
                << content << ink;
    }
}

TEST(ShortCuts, APhotographThatIsNotPlainIsLeftToGhostscript) {
    Pdf pdf;
    const Picture picture = gradient({400, 300}, 3);
    const std::string objects = fmt::format("/XObject<</I {}/M {}/D {}>>{}", pdf.image(picture),
                                            pdf.image(picture, "/SMask " + pdf.image(noise({4, 4}, 1))),
                                            pdf.image(picture, "/Decode[0 .5 0 1 0 1]"), kStates);
    for (const char* content : {"/I Do", "/M Do", "/D Do", "/Half gs /I Do", "/Over gs /I Do",
                                "1 .1 0 1 0 0 cm /I Do", "0 0 m 1 0 l 1 1 l W n /I Do", "0 0 1 1 re f /I Do",
                                "/Perceptual ri /I Do", "/I Do /Half gs 0 0 1 1 re f"})
        pdf.page(fmt::format("72 0 0 72 0 0 cm {}", content), objects);
    const Folder folder;
    EXPECT_EQ(short_cuts_of(pdf.write(folder / "a.pdf")), Names{kPhotograph} + Names(9, kNone));
}

}  // namespace
}  // namespace pressfeed::test
