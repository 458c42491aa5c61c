#include <gtest/gtest.h>

#include "tests/support/model_cluster.h"

namespace pressfeed::test {
namespace {

TEST(Scheduler, EveryJobPrintsOnceThroughCrashesDelaysAndPartitions) {
    for (unsigned seed = 1; seed <= 2000 && !HasFailure(); ++seed)
        EXPECT_NO_THROW(ModelCluster({.seed = seed}).run()) << "seed " << seed;
}

TEST(Scheduler, ALargerClusterLeavesNothingBehind) {
    EXPECT_NO_THROW(
        ModelCluster({.producers = 20, .consumers = 10, .jobs = 300, .misfortunes = false}).run());
}

}  // namespace
}  // namespace pressfeed::test
