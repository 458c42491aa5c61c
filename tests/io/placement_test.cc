#include "io/numa/placement.h"

#include <gtest/gtest.h>
#include <numaif.h>

#include "io/memory/memory.h"
#include "io/thread/threads.h"

namespace pressfeed::test {
namespace {

using Cpus = std::vector<int>;
using Groups = std::vector<Cpus>;

const io::Topology kTwoSockets{{0, {0, 1, 4, 5}, true, {10, 21}}, {1, {2, 3, 6, 7}, true, {21, 10}}};
// Two sockets of two dies each. Node 3 has processors and no memory.
const io::Topology kFourNodes{{0, {0, 1}, true, {10, 12, 32, 32}},
                              {1, {2, 3}, true, {12, 10, 32, 32}},
                              {2, {4, 5}, true, {32, 32, 10, 12}},
                              {3, {6, 7}, false, {32, 32, 12, 10}}};
const Cpus kAll{0, 1, 2, 3, 4, 5, 6, 7};

TEST(Placement, FollowsTheCard) {
    const io::Placement placement = io::place(kTwoSockets, kAll, 1);
    EXPECT_EQ(placement.node, 1);
    EXPECT_EQ(placement.near(), (Cpus{2, 3, 6, 7}));
    EXPECT_EQ(placement.for_worker(3), (Cpus{2, 3, 6, 7}));
    EXPECT_EQ(placement.for_worker(4), (Cpus{0, 1, 4, 5}));
    EXPECT_EQ(placement.for_worker(8), (Cpus{2, 3, 6, 7}));
}

TEST(Placement, WithoutACardGoesWhereMostProcessorsAreAllowed) {
    for (const std::optional<int> unknown : {std::optional<int>(), std::optional(9)}) {
        const io::Placement placement = io::place(kTwoSockets, {1, 2, 3}, unknown);
        EXPECT_EQ(placement.node, 1);
        EXPECT_EQ(placement.groups, (Groups{{2, 3}, {1}}));
    }
}

TEST(Placement, KeepsToTheAllowedProcessorsAndTakesTheNearest) {
    const io::Placement placement = io::place(kFourNodes, {0, 3, 7}, 2);
    EXPECT_EQ(placement.node, 2);
    EXPECT_EQ(placement.groups, (Groups{{7}, {0}, {3}}));
}

TEST(Placement, ANodeWithoutMemoryBorrowsFromItsNeighbour) {
    const io::Placement placement = io::place(kFourNodes, kAll, 3);
    EXPECT_EQ(placement.node, 2);
    EXPECT_EQ(placement.groups, (Groups{{6, 7}, {4, 5}, {0, 1}, {2, 3}}));
}

TEST(Placement, OnThisHostCoversEveryAllowedProcessorAndSetsTheMemoryPolicy) {
    const io::Placement placement = io::place_near(std::nullopt);
    std::size_t cpus = 0;
    for (const Cpus& group : placement.groups) cpus += group.size();
    EXPECT_EQ(cpus, io::allowed_cpus().size());

    const io::Memory memory = io::Memory::shared(4 << 20);
    memory.prefer_node(placement.node);
    int policy = -1;
    if (get_mempolicy(&policy, nullptr, 0, memory.data(), MPOL_F_ADDR) != 0)
        GTEST_SKIP() << "no NUMA system calls";
    EXPECT_EQ(policy, MPOL_PREFERRED);
}

}  // namespace
}  // namespace pressfeed::test
