#include "dataplane/ring/ring.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstring>
#include <thread>

#include "dataplane/ring/sizing.h"
#include "dataplane/transport/intake.h"
#include "io/checksum.h"
#include "tests/support/files.h"
#include "tests/support/layouts.h"

namespace pressfeed::test {
namespace {

using namespace dataplane;

RC_GTEST_PROP(Layout, BandsCoverEveryRowOnceAndFitTheirSlots, ()) {
    const auto side = rc::gen::inRange(1U, 300U);
    const Layout layout({{{"A"}, 1}, {{"B"}, 4}}, {{*side, *side, 1, 1}, {*side, *side, 1, 1}},
                        *rc::gen::inRange(1, 9000));
    std::array<std::uint32_t, 2> rows{};
    std::uint64_t bytes = 0;
    for (BandNumber band = 0; band < layout.band_count(); ++band) {
        const BandPlace place = layout.place(band);
        RC_ASSERT(place.first_row == rows.at(place.page));
        RC_ASSERT(place.bytes <= layout.largest_band());
        rows.at(place.page) += place.rows;
        bytes += place.bytes;
    }
    RC_ASSERT(rows == (std::array{layout.pages()[0].height, layout.pages()[1].height}));
    RC_ASSERT(bytes == layout.total_bytes());
}

TEST(Ring, ManyWritersInAnyOrderGiveOneReaderEveryBandInOrder) {
    constexpr std::uint32_t kBands = 600;
    constexpr std::uint32_t kDepth = 48;
    for (const WaitMode mode : {WaitMode::futex, WaitMode::yield, WaitMode::spin}) {
        const auto ring = Ring::create(row_bands(kBands, 8), {kDepth, kDepth, kDepth}, mode);
        std::vector<std::jthread> writers;
        for (BandNumber first = 0; first < 3; ++first) {
            writers.emplace_back([&ring, first] {
                for (BandNumber band = first; band < kBands; band += 3) {
                    if (band >= kDepth) ring->wait_released(band + 1 - kDepth);
                    const Slot slot = band % kDepth;
                    std::memcpy(ring->slot(slot).data(), &band, sizeof band);
                    ring->publish(band, {slot, {}});
                }
            });
        }
        for (BandNumber band = 0; band < kBands; ++band) {
            EXPECT_EQ(std::memcmp(ring->slot(ring->wait_for(band)->slot).data(), &band, sizeof band), 0);
            ring->release(band);
        }
    }
}

TEST(Ring, AGapIsWaitedForAndFailureEndsTheWait) {
    const auto ring = Ring::create(row_bands(9, 8), {4, 4, 4}, WaitMode::futex);
    ring->publish(1, {0, {}});
    EXPECT_EQ(ring->fill(), 0);
    EXPECT_FALSE(ring->wait_for(0, Clock::now() + std::chrono::milliseconds(2)));
    ring->publish(0, {1, {}});
    EXPECT_EQ(ring->fill(), 2);
    const std::jthread other([&] { ring->fail("first"), ring->fail("second"); });
    EXPECT_FALSE(ring->wait_for(2));
    EXPECT_EQ(error_of([&] { ring->throw_if_failed(); }), "first");
}

TEST(Ring, RefusesMemoryThatIsNotARing) {
    EXPECT_CONTAINS(error_of([] { Ring(io::Memory::shared(1 << 16)); }), "not one that this version");
}

TEST(RingSizing, FollowsThreadsAndRateButNotTheJobsLength) {
    constexpr std::uint32_t kMiB = 1 << 20;
    EXPECT_EQ(size_ring(row_bands(100, kMiB), {1, 2}).depth, 6);
    EXPECT_EQ(size_ring(row_bands(100'000, kMiB), {1, 2}).depth, 6);
    EXPECT_EQ(size_ring(row_bands(100'000, kMiB), {1, 2, 400.0 * kMiB, 0.25}).depth, 106);
    EXPECT_EQ(size_ring(row_bands(100'000, kMiB), {1, 2, 1e12, 1}).depth, 1024);
    std::vector<PageFormat> mixed(50, {1, 1, 1, 1});
    mixed.front() = mixed.back() = {kMiB, 99, 1, 1};
    EXPECT_EQ(size_ring({{{{"Black"}, 8}}, mixed, kMiB}, {1, 2, 4.0 * kMiB, 1}).depth, 6 + 4 + 48);
    EXPECT_EQ(size_ring(row_bands(2, kMiB), {1, 2}).depth, 2);
}

TEST(Intake, PublishesABandOnceAndOnlyIfItIsIntact) {
    const auto ring = Ring::create(row_bands(4, 100), {4, 4, 4}, WaitMode::futex);
    std::vector<Outcome> outcomes;
    const auto intake = std::make_shared<Intake>(
        ring, [&](Ticket, Outcome outcome, const std::string&) { outcomes.push_back(outcome); });
    const auto receiver = make_receiver({});
    const std::uint64_t of_zeros = io::checksum(ByteVector(100));
    ring->slot(0)[99] = 1;
    intake->pull(*receiver, "", {11, 0, 0, of_zeros});
    intake->pull(*receiver, "", {12, 0, 1, std::nullopt});  // Never sealed.
    EXPECT_FALSE(ring->has(0));
    intake->pull(*receiver, "", {13, 0, 2, of_zeros});
    intake->pull(*receiver, "", {14, 0, 3, of_zeros});
    EXPECT_EQ(outcomes,
              (std::vector{Outcome::corrupt, Outcome::corrupt, Outcome::published, Outcome::duplicate}));
    EXPECT_EQ(ring->wait_for(0)->slot, 2);
}

}  // namespace
}  // namespace pressfeed::test
