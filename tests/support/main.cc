#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/support/files.h"

int main(int argc, char** argv) {
    setenv("RC_PARAMS", "seed=1 max_success=60 verbose_progress=0", 0);
    const pressfeed::test::Folder cache;
    setenv("XDG_CACHE_HOME", (cache / "").c_str(), 1);
    testing::InitGoogleTest(&argc, argv);
    const int status = RUN_ALL_TESTS();
    const testing::UnitTest& run = *testing::UnitTest::GetInstance();
    fmt::print("{} passed, {} failed, {} skipped\n", run.successful_test_count(), run.failed_test_count(),
               run.skipped_test_count());
    return status;
}
