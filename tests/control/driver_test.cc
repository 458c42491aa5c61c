// The driver API against real jobs in other processes.
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "dataplane/driver/pressfeed_driver.h"
#include "io/checksum.h"
#include "tests/support/images.h"
#include "tests/support/program.h"

namespace pressfeed::test {
namespace {

constexpr std::int64_t kMinute = 60'000'000;

class Driver : public testing::Test {
protected:
    ~Driver() override { pf_detach(ring); }

    [[nodiscard]] Names job(const Names& more = {}) const {
        return Names{kPressfeed, "print",       "--json", file,     file, "--dpi",
                     "1200x600", "--band-size", "8KiB",   "--ring", name} +
               more;
    }
    void attach() { ASSERT_EQ(pf_attach(name.c_str(), kMinute, &ring), PF_OK); }
    pf_status read_on() {
        pf_status status = PF_OK;
        for (pf_rows rows{}; status == PF_OK;) status = pf_read(ring, PF_WHOLE_BAND, kMinute, &rows);
        return status;
    }

    Folder folder;
    const std::string file = write_tiff(folder / "art.tif", noise({100, 150}, 3));
    const std::string name = "test-" + std::to_string(getpid());
    pf_ring* ring = nullptr;
};

TEST_F(Driver, LearnsTheGeometryAndReadsEveryRowInOrder) {
    EXPECT_EQ(pf_attach(name.c_str(), 0, &ring), PF_TIMEOUT);
    Process printing(job({"-o", folder / "out", "--format", "raw"}));
    attach();
    pf_ring* second = nullptr;
    EXPECT_EQ(pf_attach(name.c_str(), 0, &second), PF_TIMEOUT);
    EXPECT_CONTAINS(run(job()).text("/error"), "in use by another job");

    pf_job_info info{};
    pf_page_info page{};
    pf_fill_level fill{};
    pf_job(ring, &info);
    EXPECT_EQ(pf_page(ring, 2, &page), PF_FAILED);
    ASSERT_EQ(pf_page(ring, 1, &page), PF_OK);
    EXPECT_EQ(std::tuple(info.pages, info.inks, std::string(info.ink_names[1]), info.ink_bits[1], info.bytes),
              std::tuple(2, 4, "Magenta", 2, 240'000));
    EXPECT_EQ(std::tuple(page.width, page.height, page.x_dpi, page.y_dpi, page.row_bytes[3]),
              std::tuple(400, 300, 1200, 600, 100));
    ASSERT_EQ(pf_wait_until_full(ring, kMinute), PF_OK);
    pf_fill(ring, &fill);
    EXPECT_EQ(fill.bands, fill.depth);

    ByteVector black;
    pf_rows rows{};
    for (std::uint32_t row = 0; row < 600; row += rows.count) {
        ASSERT_EQ(pf_read(ring, 7, kMinute, &rows), PF_OK);
        ASSERT_EQ(std::tuple(rows.page, rows.first_row, rows.end_of_page),
                  std::tuple(row / 300, row % 300, (row + rows.count) % 300 == 0));
        ASSERT_LE(rows.count, 7);
        if (rows.page == 0)
            black.insert(black.end(), rows.planes[3], rows.planes[3] + rows.count * page.row_bytes[3]);
    }
    for (int again = 0; again < 2; ++again) EXPECT_EQ(pf_read(ring, 7, 0, &rows), PF_END_OF_JOB);
    EXPECT_EQ(printing.wait().status, 0);
    EXPECT_EQ(black, read_file(folder / "out/art_p0001_Black.raw"));
}

TEST_F(Driver, IsToldWhenTheJobIsCancelledOrKilled) {
    for (const auto& [signal, reason] :
         {std::pair(SIGINT, "cancelled"), std::pair(SIGKILL, "pressfeed ended unexpectedly")}) {
        Process printing(job());
        attach();
        kill(printing.pid(), signal);
        printing.wait();
        EXPECT_EQ(read_on(), PF_FAILED);
        EXPECT_STREQ(pf_error(), reason);
        pf_detach(std::exchange(ring, nullptr));
    }
}

TEST_F(Driver, TheJobIsToldWhenItsDriverFailsLeavesOrNeverComes) {
    Process failed(job({"-o", folder / "out"}));
    attach();
    pf_fail(ring, "paper jam");
    EXPECT_EQ(failed.wait().text("/error"), "the driver failed: paper jam");
    EXPECT_EQ(list_folder(folder / "out"), Names{});
    pf_detach(std::exchange(ring, nullptr));

    Process left(job());
    Process slow({kPressfeed, "driver", name, "--rate", "1KiB/s"});
    await([&] {
        return read_text("/proc/" + std::to_string(slow.pid()) + "/maps").find("memfd:pressfeed") !=
               std::string::npos;
    });
    kill(slow.pid(), SIGKILL);
    EXPECT_CONTAINS(left.wait().text("/error"), "ended before the job did");
    EXPECT_CONTAINS(run(job({"--driver-wait", "20ms"})).text("/error"), "no driver attached");
}

TEST_F(Driver, BothSimulatedKindsReadTheSameBytesAtTheirRate) {
    for (const char* kind : {"printer", "press"}) {
        Process printing(job({"--rate", "1MB/s", "--reaction", "1s"}));
        const Result driver =
            run({kPressfeed, "driver", name, "--json", "--kind", kind, "--rate", "1MB/s", "--jitter", "2ms"});
        EXPECT_EQ(driver.hashes(), printing.wait().hashes());
        EXPECT_GE(driver.number("/seconds"), 0.239);
    }
}

TEST_F(Driver, AnUnderrunAtTheDriverFailsBothSides) {
    Process printing(job());
    const Result driver = run({kPressfeed, "driver", name, "--json", "--rate", "900GiB/s"});
    for (const Result& side : {driver, printing.wait()}) {
        EXPECT_EQ(side.status, 1);
        EXPECT_EQ(side.number("/underruns"), 1);
        EXPECT_CONTAINS(side.err, "underrun on page");
    }
}

// This driver reads in bursts, so it keeps emptying a ring that was sized for a slow press.
TEST_F(Driver, APacedRingGrowsWhileTheJobRunsAndKeepsItsBytes) {
    const Names longer{"--height", "20in", "--width", "1in", "--rate", "1KiB/s"};
    Process printing(job(longer));
    attach();
    pf_fill_level first{};
    pf_fill(ring, &first);
    io::RunningChecksum cyan;
    std::uint32_t bands = 0;
    for (pf_rows rows{}; pf_read(ring, PF_WHOLE_BAND, kMinute, &rows) == PF_OK;) {
        if (++bands % 40 < 10) pf_wait_until_full(ring, kMinute);
        if (rows.page == 1) cyan.add({rows.planes[0], rows.count * std::size_t{300}});
    }
    const Result result = printing.wait();
    EXPECT_GT(result.number("/ring_depth"), first.depth);
    EXPECT_EQ(cyan.take(), std::stoull(print({file, "--dpi", "1200x600", "--format", "null", "--height",
                                              "20in", "--width", "1in"})
                                           .hashes()[0],
                                       nullptr, 16));
}

}  // namespace
}  // namespace pressfeed::test
