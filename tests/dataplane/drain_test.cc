#include "dataplane/drain/drain.h"

#include <gtest/gtest.h>

#include "dataplane/drain/pacer.h"
#include "dataplane/sink/file_sink.h"
#include "dataplane/sink/plane_writer.h"
#include "io/file/staging_folder.h"
#include "tests/support/files.h"
#include "tests/support/layouts.h"

namespace pressfeed::test {
namespace {

using namespace dataplane;
using namespace std::chrono_literals;

TEST(Pacer, RowsFallDueAtTheRate) {
    const Clock::time_point start(1s);
    Pacer pacer(1e6, start);
    EXPECT_EQ(pacer.next_due(), start);
    EXPECT_EQ(pacer.run_rows(100), 10);
    EXPECT_EQ(pacer.run_rows(5000), 1);
    pacer.take(500'000);
    EXPECT_EQ(pacer.next_due(), start + 500ms);
}

class Drain : public testing::Test {
protected:
    /// Drains three bands into a file. The last is published with the time `last_at`, if at all.
    std::string drain_with(double rate, std::optional<Clock::time_point> last_at) {
        const auto ring = Ring::create(row_bands(3, 1000), {2, 2, 2}, WaitMode::futex);
        ring->publish(0, {0, {}});
        ring->publish(1, {1, {}});
        const auto sink =
            make_file_sink(ring->layout(),
                           {folder / "out", [](std::size_t, std::size_t) { return "page_Black.raw"; }, true});
        const auto refill = [&](BandNumber band) {
            if (band == 0 && last_at) ring->publish(2, {0, *last_at});
        };
        return error_of([&] { drain(*ring, {sink.get()}, {rate}, refill, times); });
    }

    Folder folder;
    DrainTimes times;
};

TEST_F(Drain, APacedJobNeverRunsAheadOfItsClock) {
    EXPECT_EQ(drain_with(100'000, Clock::time_point()), "no error");
    EXPECT_GE(times.ended - times.started, 29ms);
    EXPECT_EQ(read_file(folder / "out/page_Black.raw").size(), 3000);
}

TEST_F(Drain, AnAbsentRowIsAnUnderrunAndLeavesNoFile) {
    EXPECT_CONTAINS(drain_with(1e6, std::nullopt), "underrun on page 1 at row 2");
    EXPECT_EQ(list_folder(folder / "out"), Names{});
}

TEST_F(Drain, ARowThatCameAfterItWasDueIsAnUnderrunEvenIfItIsThereNow) {
    EXPECT_CONTAINS(drain_with(1e6, Clock::now() + 1h), "underrun on page 1 at row 2");
}

TEST(TiffPlane, BigTiffIsChosenBeforeWritingStarts) {
    const Folder folder;
    io::WriteQueue queue(1);
    for (const auto& [height, version] : {std::pair(60'000U, 42), std::pair(65'536U, 43)}) {
        io::StagingFolder staging(folder / "");
        make_tiff_plane(std::make_unique<io::OutputFile>(queue, staging.create("plane", 0), "plane", 0),
                        {65'536, height, 600, 600}, {{"Black"}, 8}, Compression::none);
        staging.commit();
        EXPECT_EQ(read_file(folder / "plane").at(2), version);
    }
}

}  // namespace
}  // namespace pressfeed::test
