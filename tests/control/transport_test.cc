// One suite for every transport, between real processes.
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "io/net/socket.h"
#include "tests/support/images.h"
#include "tests/support/program.h"

namespace pressfeed::test {
namespace {

class Links : public testing::Test {
protected:
    static Result feed(const Names& options) {
        return run(Names{kPressfeed, "bench", "feed", "--json"} + options);
    }
    [[nodiscard]] Names expected() const { return print(job).hashes(); }

    Folder folder;
    const Names job{write_tiff(folder / "noise.tif", noise({301, 203}, 4)),
                    write_png(folder / "flat.png", flat({50, 70}, {99})),
                    "--width",
                    "3.1in",
                    "--format",
                    "null",
                    "--band-size",
                    "150001"};
};

class Conformance : public Links, public testing::WithParamInterface<std::string> {
protected:
    const Names transport{"--transport", GetParam(), "--processes"};
};

INSTANTIATE_TEST_SUITE_P(Transports, Conformance, testing::Values("shm", "uring", "socket", "dpdk"),
                         [](const auto& name) { return name.param; });

TEST_P(Conformance, ManyProducersDeliverEveryByte) {
    const Result result = print(job + transport + Names{"--producers", "3"});
    EXPECT_EQ(result.hashes(), expected());
    EXPECT_EQ(result.text("/transport"), GetParam());
    EXPECT_EQ(result.number("/corrupt_bands") + result.number("/dropped_packets"), 0);
}

TEST_P(Conformance, TinyAndHugeBandsArrive) {
    for (const auto& [band, bytes] : {std::pair("1", "1MiB"), std::pair("24MiB", "49MiB")}) {
        const Result result = feed(transport + Names{"--band-size", band, "--bytes", bytes});
        ASSERT_EQ(result.status, 0) << result.err;
        EXPECT_EQ(result.number("/bytes"), std::stoi(bytes) << 20);
        EXPECT_EQ(result.number("/corrupt_bands"), 0);
        EXPECT_GT(result.number("/gbit_per_s"), 0);
    }
}

TEST_P(Conformance, ACorruptBandIsSentAgainAndEndlessCorruptionFails) {
    const Result some =
        feed(transport + Names{"--bytes", "16MiB", "--band-size", "128KiB", "--corrupt", "20"});
    ASSERT_EQ(some.status, 0) << some.err;
    EXPECT_GT(some.number("/corrupt_bands"), 0);
    EXPECT_GE(some.number("/retried_bands"), some.number("/corrupt_bands"));
    const Result all = feed(transport + Names{"--bytes", "16MiB", "--corrupt", "100"});
    EXPECT_CONTAINS(all.text("/error"), "checksum was wrong");
    EXPECT_EQ(all.number("/bytes"), 0);
}

// The driver attaches only after the fault, so the job cannot have ended before it.
TEST_P(Conformance, AProducerThatDiesOrStallsHoldsUpNothingAndDamagesNothing) {
    const Names hashes = expected();
    const std::string ring = "fault-" + std::to_string(getpid());
    for (const int signal : {SIGKILL, SIGSTOP}) {
        Process printing(Names{kPressfeed, "print", "--json", "--producers", "2", "--ring", ring} + job +
                         transport);
        await([&] { return read_text("/proc/net/unix").find(ring) != std::string::npos; });
        const pid_t victim = printing.children().at(0);
        kill(victim, signal);
        Process driver({kPressfeed, "driver", ring, "--json"});
        EXPECT_EQ(driver.wait().hashes(), hashes) << signal;
        EXPECT_EQ(printing.wait().hashes(), hashes) << signal;
    }
}

TEST_P(Conformance, CompressedBandsUnpackToTheSameBytes) {
    const Result result = print(job + transport + Names{"--compress"});
    if (GetParam() == "shm") {
        EXPECT_EQ(result.status, 2);
        return;
    }
    EXPECT_EQ(result.hashes(), expected());
    EXPECT_LT(result.number("/link_bytes"), 0.6 * result.number("/bytes"));
}

TEST_P(Conformance, AnOrdinaryUserWithLittleLockableMemoryNeedsNoSetUp) {
    // Copied, since that user may not be able to enter the build folder.
    const std::filesystem::path build = std::filesystem::path(kPressfeed).parent_path();
    std::filesystem::permissions(folder / "", std::filesystem::perms::all);
    std::filesystem::create_directory(folder / "dataplane");
    for (const char* file : {"pressfeed", "dataplane/pressfeed-dpdk.so"})
        std::filesystem::copy(build / file, folder / file);
    Names command{"prlimit", "--memlock=8388608", "env", "XDG_RUNTIME_DIR=" + folder / ""};
    if (geteuid() == 0)
        command = command + Names{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
    std::filesystem::copy(PRESSFEED_SCRIPTS "/../tests/support/tsan.supp", folder / "tsan.supp");
    command =
        command +
        Names{"env", "LSAN_OPTIONS=", "TSAN_OPTIONS=halt_on_error=1 suppressions=" + folder / "tsan.supp"};
    const Result result = run(
        command + Names{folder / "pressfeed", "bench", "feed", "--bytes", "64MiB", "--band-size", "6MiB"} +
        transport);
    EXPECT_EQ(result.status, 0) << result.err;
}

TEST_F(Links, TcpUsesSeveralConnectionsAndInterfacesOfBothFamilies) {
    Names options{"--transport", "uring",     "--connections", "3",
                  "--interface", "127.0.0.1", "--interface",   "127.0.0.2"};
    if (error_of([] { io::listen_tcp("::1"); }) == "no error")
        options = options + Names{"--interface", "::1"};
    const Result result = print(job + options);
    EXPECT_EQ(result.hashes(), expected());
    EXPECT_EQ(result.number("/retried_bands"), 0);
}

TEST_F(Links, EveryWaitModeGivesTheSameBytes) {
    for (const char* mode : {"spin", "yield"})
        EXPECT_EQ(print(job + Names{"--wait", mode}).hashes(), expected());
}

TEST_F(Links, DpdkRecoversLostPacketsItself) {
    const Result result =
        feed({"--transport", "dpdk", "--bytes", "32MiB", "--loss", "5", "--mtu", "1500", "--producers", "2"});
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_GT(result.number("/resent_packets"), 500);
    EXPECT_EQ(result.number("/corrupt_bands"), 0);
    EXPECT_EQ(result.text("/zero_copy"), "true");
}

TEST_F(Links, ARunWithoutDpdkDoesNotLoadIt) {
    const Names traced{"env",  "LD_DEBUG=files", kPressfeed, "bench",
                       "feed", "--bytes",        "1MiB",     "--transport"};
    EXPECT_EQ(run(traced + Names{"uring"}).err.find("librte_"), std::string::npos);
    EXPECT_CONTAINS(run(traced + Names{"dpdk"}).err, "librte_eal");
}

TEST_F(Links, WhereIoUringIsBlockedOnlyAutoFallsBack) {
    // As Docker does. The filter holds for this thread and the processes that it starts.
    std::async(std::launch::async, [this] {
        std::array<sock_filter, 4> filter{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                           BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
                                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
        const sock_fprog program{filter.size(), filter.data()};
        ASSERT_EQ(
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) + prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
        EXPECT_CONTAINS(print(job + Names{"--transport", "uring"}).text("/error"),
                        "io_uring is not available");
        EXPECT_CONTAINS(run({kPressfeed, "doctor", "--json"}).text("/io_uring/remedy"), "--transport socket");

        const Names environment{"env", "XDG_CONFIG_HOME=" + folder / "config", kPressfeed};
        const std::string endpoint = "ipc://" + folder / "scheduler";
        const Process producer(environment + Names{"producer", "--scheduler", endpoint});
        for (int in_a_row = 0; in_a_row < 2; ++in_a_row) {
            const Result result = run(environment + Names{"print", "--json", "--listen", endpoint} + job);
            EXPECT_EQ(result.hashes(), expected());
            EXPECT_EQ(result.text("/transport"), "socket");
        }
        EXPECT_EQ(std::filesystem::status(folder / "config/pressfeed/cluster.key").permissions(),
                  std::filesystem::perms(0600));
    }).get();
}

TEST_F(Links, SetUpMistakesAreNamed) {
    const Names lab{"--transport", "socket", "--interface"};
    EXPECT_CONTAINS(print(job + lab + Names{"192.0.2.77"}).text("/error"), "cannot listen on 192.0.2.77");
    EXPECT_EQ(print(job + lab + Names{"eth0"}).status, 2);
    EXPECT_EQ(print(job + lab + Names{"0.0.0.0"}).status, 2);
    const Names listening{"--listen", "ipc://" + folder / "scheduler"};
    EXPECT_CONTAINS(print(job + listening + Names{"--key", job[0]}).text("/error"),
                    "not a pressfeed cluster key");
    const Result no_port =
        run(Names{"env", "XDG_CONFIG_HOME=" + folder / "", kPressfeed, "print", "--transport", "dpdk",
                  "--interface", "192.0.2.1", "--eal", "--no-huge --no-pci --no-shconf"} +
            job + listening);
    EXPECT_CONTAINS(no_port.err, "must give one port");
}

class Hosts : public Links {
protected:
    void SetUp() override {
        if (run({kScripts + "/netlab", "--loss", "1", "true"}).status != 0)
            GTEST_SKIP() << "needs network namespaces";
    }

    [[nodiscard]] Result print_across(const Names& lab, const std::string& link) const {
        return run(Names{kScripts + "/netlab", "--hosts", "3"} + lab +
                   Names{kScripts + "/netlab-job", kPressfeed, link, "2", "print", "--json"} + job);
    }

    const std::string kScripts = PRESSFEED_SCRIPTS;
};

TEST_F(Hosts, UringCrossesASwitch) { EXPECT_EQ(print_across({}, "uring").hashes(), expected()); }

TEST_F(Hosts, AClusterPrintsInEveryTopologyAndThroughEveryFault) {
    const Folder scratch;
    const Result result = run({"env", "PRODUCER_OPTIONS=--capacity 100MiB/s", kScripts + "/netlab-cluster",
                               kPressfeed, "1gbit", "2", "2", kScripts + "/../tests/control/hosts_test",
                               write_tiff(scratch / "a.tif", noise({600, 300}, 3))});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST_F(Hosts, DpdkOnAfPacketSurvivesRealLossWithPlainAndJumboFrames) {
    for (const char* mtu : {"1500", "9000"}) {
        const Result result = print_across({"--loss", "4", "--mtu", mtu}, "af_packet");
        EXPECT_EQ(result.hashes(), expected());
        EXPECT_GT(result.number("/resent_packets"), 0);
    }
}

TEST_F(Hosts, DpdkOnAfXdpSurvivesRealLoss) {
    if (geteuid() != 0) GTEST_SKIP() << "needs root";
    const Result result = print_across({"--loss", "4"}, "af_xdp");
    EXPECT_EQ(result.hashes(), expected());
    EXPECT_GT(result.number("/resent_packets"), 0);
}

}  // namespace
}  // namespace pressfeed::test
