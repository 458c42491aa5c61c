#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "io/process/sandbox.h"
#include "tests/support/pdf.h"

namespace pressfeed::test {
namespace {

void expect_failure(const std::string& text, const std::string& reason, const Names& options = {}) {
    const Folder folder;
    const Result result = print(Names{write_text(folder / "a", text), "-o", folder / "out", "--dpi", "72",
                                      "--spool", folder / "spool"} +
                                options);
    EXPECT_EQ(result.status, 1) << reason;
    EXPECT_CONTAINS(result.err, folder / "a" + reason);
    EXPECT_EQ(list_folder(folder / "out") + list_folder(folder / "spool"), Names());
}

TEST(DamagedDocument, FailsAndNamesThePage) {
    const auto second = [](const std::string& content,
                           const std::function<std::string(Pdf&)>& resources = {}) {
        Pdf pdf;
        return pdf.page("0 0 9 9 re f").page(content, resources ? resources(pdf) : "").page("").text();
    };
    const auto object = [](const std::string& entries, const std::string& data) {
        return [=](Pdf& pdf) {
            return fmt::format("/XObject<</X {}>>/ExtGState<</Half<</ca .5>>>>", pdf.stream(entries, data));
        };
    };
    const std::string image = "/Subtype/Image/Width 400/Height 300/BitsPerComponent 8/ColorSpace/DeviceRGB";
    const Folder folder;
    const std::string jpeg = read_text(write_jpeg(folder / "a.jpg", noise({400, 300}, 3)));
    const std::string whole = second("");
    expect_failure(whole.substr(0, whole.size() / 2), ": the file is truncated");
    expect_failure(second("/Gone Do"), ", page 2: ");
    const std::string unsummed("x\1\1\1\0\xfe\xff ", 8);  // One stored block, of a space.
    expect_failure(
        second("/X Do", object("/Subtype/Form/BBox[0 0 9 9]/Filter/FlateDecode", unsummed + "sum?")),
        ", page 2: the file is damaged: object");
    expect_failure(
        second(
            "/X Do",
            object(
                "/Subtype/Image/Width 1/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray/Filter/FlateDecode",
                unsummed + "sum?")),
        ", page 2: ");
    expect_failure(second("/X Do", object(image + "/SMask 99 0 R", "")),
                   ", page 2: the file is damaged: an image's mask");
    expect_failure(second("BT (open"), ", page 2: ");
    expect_failure(second("1 2 re f"), ", page 2: ");
    expect_failure(second("/Half gs /Gone sh", object("", "")), ", page 2: ");
    expect_failure(
        second("/X Do", object("/Subtype/Form/BBox[0 0 9 9]/Filter/FlateDecode", "x\x9c not deflate")),
        ", page 2: ");
    expect_failure(second("/X Do", object("/Subtype/Form/BBox[0 0 9 9]", "/X Do")),
                   ", page 2: its forms are nested");
    for (const char* place :
         {"72 0 0 72 0 0 cm /X Do", "60 9 0 60 0 0 cm /X Do", "/Half gs 60 9 0 60 0 0 cm /X Do"}) {
        SCOPED_TRACE(place);
        expect_failure(second(place, object(image, "too short")), ", page 2: ");
        expect_failure(second(place, object(image + "/Filter/DCTDecode", jpeg.substr(0, jpeg.size() / 2))),
                       ", page 2: ");
    }
    expect_failure("%!\nshowpage 1 (a) add showpage", ": Ghostscript cannot draw it: /typecheck");
    expect_failure("%!PS-Adobe-3.0\n%%Pages: 3\n%%EndComments\nshowpage", ": the file is truncated");
    expect_failure("%!\n0 0 9 9 rectfill", ": it has no pages");
}

TEST(DamagedDocument, SlipsThatEveryReaderForgivesAreForgiven) {
    Pdf pdf;
    const std::string unsummed =
        pdf.stream("/Subtype/Form/BBox[0 0 9 9]/Filter/FlateDecode", std::string("x\1\1\1\0\xfe\xff ", 8));
    pdf.page(
        "Q ET [0 0] 0 d 9 9 l S /X Do /OC /Gone BDC 9.25 9.25 9.5 9.5re f EMC q BI /W 1/H 1/IM true/F/A85 ID "
        "!!EI\n!~> EI Q",
        "/XObject<</X " + unsummed + ">>");
    EXPECT_EQ(Print(pdf).at(12, 60), (Amounts{0, 0, 0, 255}));
}

TEST(DamagedDocument, AFontThatCannotBeReadIsReported) {
    Pdf pdf;
    const std::string descriptor =
        pdf.object(fmt::format("<</Type/FontDescriptor/FontName/Brand/Flags 32/FontFile2 {}>>",
                               pdf.stream("", std::string(99, 'x'))));
    pdf.page("BT /B 20 Tf (a) Tj ET",
             fmt::format("/Font<</B<</Type/Font/Subtype/TrueType/BaseFont/Brand/FontDescriptor {}>>>>",
                         descriptor));
    EXPECT_CONTAINS(Print(pdf).result.text("/warnings"),
                    "is missing or damaged, so NimbusSans-Regular stands in");
}

TEST(Interpreter, IsHeldToItsTimeAndItsFiles) {
    expect_failure("%!\n{} loop", ": the interpreter was stopped after 0.5 s", {"--page-timeout", "0.5s"});
    const Folder folder;
    expect_failure(fmt::format("%!\n({}) run showpage", write_text(folder / "other.ps", "0 0 9 9 rectfill")),
                   ": Ghostscript cannot draw it: /invalidfileaccess");
#if !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)  // Their allocators end the process instead.
    expect_failure("%!\n[ 9999 {9999999 string} repeat ] showpage", ": it needs more memory",
                   {"--page-memory", "100MiB"});
#endif
}

TEST(Interpreter, TheSandboxHoldsWithoutGhostscriptsOwnChecks) {
    if (!io::can_confine_files()) GTEST_SKIP() << "no Landlock";
    const Folder own;
    const Folder other;
    write_text(other / "secret", "");
    const pid_t child = fork();
    if (child == 0) {
        io::enter({{}, own / "", std::uint64_t{1} << 30, 1 << 20});
        const auto opens = [](const std::string& path, int flags) {
            return open(path.c_str(), flags, 0600) >= 0;
        };
        const bool held = opens(own / "a", O_WRONLY | O_CREAT) && !opens(other / "secret", O_RDONLY) &&
                          !opens(other / "b", O_WRONLY | O_CREAT) && socket(AF_INET, SOCK_STREAM, 0) < 0 &&
                          kill(getppid(), 0) < 0;
        _exit(held ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

TEST(Interpreter, ACrashFailsItsJobWithTheReason) {
    const Folder folder;
    Pdf pdf;
    for (int page = 0; page < 2000; ++page) pdf.page("9 9 50 50 re f");
    Process job({kPressfeed, "print", pdf.write(folder / "a.pdf"), "-o", folder / "out", "--dpi", "30",
                 "--threads", "1"});
    await([&] { return !list_folder(folder / "out").empty() && !job.children().empty(); });
    kill(job.children().at(0), SIGKILL);
    const Result result = job.wait();
    EXPECT_CONTAINS(result.err, "the interpreter crashed: Killed");
    EXPECT_EQ(list_folder(folder / "out"), Names());
}

TEST(Password, ComesFromAnyLineOfAFile) {
    const Folder folder;
    const std::string plain = Pdf().page("9 9 50 50 re f").write(folder / "plain.pdf");
    ASSERT_EQ(run({"qpdf", "--encrypt", "s\u00e9same", "owner", "128", "--use-aes=y", "--", plain,
                   folder / "a.pdf"})
                  .status,
              0);
    const Names job{folder / "a.pdf", "--format", "null"};
    EXPECT_CONTAINS(print(job).err, "a.pdf: it needs a password");
    EXPECT_CONTAINS(print(job + Names{"--password-file", write_text(folder / "wrong", "open")}).err,
                    "a.pdf: it needs a password");
    const Result result = print(
        job + Names{"--password-file", write_text(folder / "right", "\ufeffopen\r\n\r\ns\u00e9same \r\n")});
    EXPECT_EQ(result.hashes(), print({plain, "--format", "null"}).hashes());
    EXPECT_EQ(result.out.find("same"), std::string::npos);
}

}  // namespace
}  // namespace pressfeed::test
