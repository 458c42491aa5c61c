#include "control/cli/units.h"

#include <gtest/gtest.h>

#include "control/cli/progress.h"
#include "tests/support/files.h"

namespace pressfeed::test {
namespace {

using namespace control;

TEST(Units, AreReadAsPeopleTypeThem) {
    for (const char* text : {"20in", "20 IN", "508mm", "50,8cm", "0,508m", "1440pt", "20\""})
        EXPECT_NEAR(parse_inches(text), 20, 1e-9) << text;
    for (const char* text : {"4MiB", "4mib", "4M", "4096 KiB", "4194304"})
        EXPECT_EQ(parse_bytes(text), 4 << 20) << text;
    EXPECT_EQ(parse_bytes_per_second("1.5GB/s"), 1.5e9);
    EXPECT_EQ(parse_bytes_per_second("10Gbit/s"), 1.25e9);
    EXPECT_EQ(parse_percent("280 %"), 280);
    EXPECT_EQ(parse_dpi("1200X600"), std::pair(1200.0, 600.0));
}

TEST(Units, WhatIsAmbiguousOrImpossibleIsRefused) {
    for (const char* text :
         {"20", "", "in", "-2in", "0mm", "nanin", "infin", "2 furlongs", "1e999in", "1.2.3in"})
        EXPECT_THROW(parse_inches(text), UsageError) << text;
    EXPECT_CONTAINS(error_of([] { parse_inches("1,200mm"); }), "thousands or decimals");
    EXPECT_CONTAINS(error_of([] { parse_bytes_per_second("10Gb/s"); }), "bits or bytes");
    EXPECT_THROW(parse_dpi("1200x"), UsageError);
}

TEST(Progress, ShowsShareRateAndTimeLeft) {
    EXPECT_EQ(progress_line(1 << 30, 10ULL << 30, 10),
              "[###...........................]  10%  102 MiB/s  1 min 30 s left");
}

}  // namespace
}  // namespace pressfeed::test
