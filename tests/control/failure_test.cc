// Whatever goes wrong, the user gets one clear message and a failing status, and nothing is left behind.
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>

#include "tests/support/images.h"
#include "tests/support/program.h"

namespace pressfeed::test {
namespace {

class Failure : public testing::Test {
protected:
    void expect_failure(const Result& result, int status, const std::string& message) const {
        EXPECT_EQ(result.status, status);
        EXPECT_CONTAINS(result.err, message);
        EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
        EXPECT_EQ(list_folder(out), Names{});
    }

    /// A job with many bands that lasts about `seconds`.
    [[nodiscard]] Names slow_job(int seconds, const std::string& reaction = "1ms") const {
        return {kPressfeed,    "print",
                good,          "-o",
                out,           "--json",
                "--width",     "3in",
                "--band-size", "16KiB",
                "--reaction",  reaction,
                "--rate",      std::to_string(3200 / seconds) + "KiB/s"};
    }

    void await_first_file() const {
        await([this] {
            return std::ranges::any_of(list_folder(out), [this](const std::string& hidden) {
                return list_folder(out + "/" + hidden).size() > 4;
            });
        });
    }

    Folder folder;
    const std::string out = folder / "out";
    const std::string good = write_tiff(folder / "good.tif", noise({200, 200}, 1));
};

TEST_F(Failure, AnUnreadableFileIsNamedBeforeAnythingPrints) {
    write_file(folder / "notes.jpg", {'h', 'e', 'l', 'l', 'o'});
    write_file(folder / "empty.png", {});
    expect_failure(print({good, folder / "absent.jpg", "-o", out}), 1,
                   "absent.jpg: cannot open: No such file");
    expect_failure(print({folder / "notes.jpg", "-o", out}), 1, "notes.jpg: unsupported format");
    expect_failure(print({folder / "empty.png", "-o", out}), 1, "empty.png: the file is empty");
    expect_failure(print({folder / "", "-o", out}), 1, "is a folder");
    expect_failure(print({folder / "line\nbreak\x1b\xff", "-o", out}), 1, "line\\x0abreak\\x1b");
    expect_failure(print({good, "--profile", good, "-o", out}), 1, "good.tif: not a valid ICC profile");
    expect_failure(print({good, "--width", "1000m", "-o", out}), 1, "the limit is");
}

TEST_F(Failure, ATruncatedLastFileTakesBackThePagesBeforeIt) {
    ByteVector bytes = read_file(write_jpeg(folder / "cut.jpg", noise({300, 300}, 3)));
    bytes.resize(bytes.size() * 3 / 4);
    write_file(folder / "cut.jpg", bytes);
    for (const char* transport : {"shm", "uring"}) {
        const Result result = print({good, folder / "cut.jpg", "-o", out, "--preview", out + "/p.png",
                                     "--transport", transport, "--producers", "2", "--band-size", "20KiB"});
        expect_failure(result, 1, "cut.jpg: the file is truncated");
        EXPECT_EQ(result.text("/ok"), "false");
    }
}

TEST_F(Failure, AWrongCallNamesTheOption) {
    for (const Names& wrong : std::vector<Names>{{"--bits", "3"},
                                                 {"--dpi", "0"},
                                                 {"--width", "20"},
                                                 {"--ink-limit", "50"},
                                                 {"--producers", "-1"},
                                                 {"--rate", "fast"},
                                                 {"--transport", "pigeon"},
                                                 {"--preview", "a.tif"},
                                                 {"--colour"}}) {
        expect_failure(print(Names{good, "-o", out} + wrong), 2, wrong[0]);
    }
    expect_failure(print({}), 2, "FILE");
}

TEST_F(Failure, AnInputIsNeverOverwritten) {
    const std::string trap = write_tiff(folder / "good_p0001_Cyan.tif", noise({5, 5}, 1));
    const std::string picture = write_png(folder / "picture.png", noise({5, 5}, 1));
    const ByteVector before = read_file(trap);
    expect_failure(print({good, trap, "-o", folder / "."}), 1, "its output would replace it");
    expect_failure(print({picture, "-o", out, "--preview", picture}), 1, "its output would replace it");
    EXPECT_EQ(read_file(trap), before);
}

TEST_F(Failure, AFileThatCannotGrowFailsTheJob) {
    // Over the ring, which is a file too, and under a separation.
    expect_failure(run({"prlimit", "--fsize=3000000", kPressfeed, "print", good, "-o", out, "--width", "7in",
                        "--band-size", "16KiB", "--threads", "2"}),
                   1, "Cyan.tif: cannot write: File too large");
}

TEST_F(Failure, AFullDiskFailsTheJob) {
    if (run({"unshare", "-rm", "true"}).status != 0) GTEST_SKIP() << "needs a mount namespace";
    std::filesystem::create_directory(out);
    const auto on_a_small_disk = [&](const Names& options) {
        const char* script =
            R"(mount -t tmpfs -o size=64k none "$0" && "$@"; status=$?; ls -A "$0" >&2; exit $status)";
        return run(Names{"unshare", "-rm", "sh", "-c", script, out, kPressfeed, "print", good, "-o", out} +
                   options);
    };
    expect_failure(on_a_small_disk({}), 1, "not enough disk space");
    expect_failure(on_a_small_disk({"--dpi", "350", "--preview", out + "/p.png"}), 1,
                   "No space left on device");
}

TEST_F(Failure, AnImpossibleRateIsAnUnderrun) {
    const Result result = print({good, "-o", out, "--width", "20in", "--rate", "900GiB/s", "--reaction",
                                 "1us", "--band-size", "64KiB"});
    expect_failure(result, 1, "underrun on page 1 at row ");
    EXPECT_EQ(result.number("/underruns"), 1);
}

TEST_F(Failure, CtrlCCancelsCleanly) {
    for (const char* transport : {"shm", "uring"}) {
        Process job(slow_job(100) + Names{"--transport", transport, "--producers", "2"});
        await_first_file();
        kill(-job.pid(), SIGINT);
        expect_failure(job.wait(), 1, "cancelled");
    }
}

TEST_F(Failure, AFileThatChangesWhileItPrintsFailsTheJob) {
    Process job(slow_job(10));
    await_first_file();
    std::filesystem::last_write_time(good, {});
    expect_failure(job.wait(), 1, "good.tif: the file changed");
}

TEST_F(Failure, TheDeathOfTheOnlyProducerFailsTheJob) {
    Process job(slow_job(100) + Names{"--transport", "socket"});
    await_first_file();
    kill(job.children().at(0), SIGKILL);
    expect_failure(job.wait(), 1, "producer 1 ended unexpectedly");
}

TEST_F(Failure, ProducersDoNotOutliveAKilledCommand) {
    Process job(slow_job(100) + Names{"--processes"});
    await_first_file();
    const std::string status = "/proc/" + std::to_string(job.children().at(0)) + "/status";
    kill(job.pid(), SIGKILL);
    await([&] {
        return !std::filesystem::exists(status) || read_text(status).find("zombie") != std::string::npos;
    });
    EXPECT_EQ(print({good, "-o", out}).status, 0);
    EXPECT_EQ(list_folder(out).size(), 5);  // The next job has swept up.
}

}  // namespace
}  // namespace pressfeed::test
