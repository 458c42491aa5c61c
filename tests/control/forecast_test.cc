// The cost model, the spreading of pages, mean value analysis, and the commands on them.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "control/forecast/model.h"
#include "control/forecast/page_owners.h"
#include "control/planning/queueing.h"
#include "control/scheduler/sizer.h"
#include "tests/support/images.h"
#include "tests/support/program.h"

namespace pressfeed::test {
namespace {

using namespace control;

TEST(CostModel, ItLearnsEachFeaturesCostAndKeepsIt) {
    const CostModel fresh;
    std::mt19937 random(1);
    const auto job = [&](double& work) {
        Features screening{};
        Features decoding{};
        screening[Feature::screened_samples] = static_cast<double>(1 + random() % 100) * 1e9;
        decoding[Feature::jpeg_samples] = static_cast<double>(1 + random() % 100) * 1e8;
        work = fresh.work_of(screening).total() / 2 + 2 * fresh.work_of(decoding).total();
        screening[Feature::jpeg_samples] = decoding[Feature::jpeg_samples];
        return screening;
    };
    CostModel model;
    double work = 0;
    for (int jobs = 0; jobs < 100; ++jobs) {
        const Features features = job(work);
        model.learn(features, 1, 1, work);
    }
    const CostModel restored(model.learned());
    for (int jobs = 0; jobs < 20; ++jobs) {
        const double forecast = restored.work_of(job(work)).total();
        EXPECT_NEAR(forecast / work, 1, 0.1);
    }
    Features other{};
    other[Feature::png_bytes] = 1e9;
    EXPECT_EQ(restored.work_of(other).total(), fresh.work_of(other).total());
}

double makespan(const std::vector<double>& costs, const std::vector<double>& speeds) {
    std::vector<double> ends(speeds.size());
    const std::vector<std::uint32_t> owners = spread_pages(costs, speeds);
    for (std::size_t page = 0; page < costs.size(); ++page)
        ends.at(owners.at(page)) += costs[page] / speeds[owners[page]];
    return std::ranges::max(ends);
}

TEST(PageOwners, UnlikePagesAreSpreadEvenly) {
    EXPECT_EQ(spread_pages(std::vector<double>(6, 1), std::vector<double>(2, 1)),
              (std::vector<std::uint32_t>{0, 1, 0, 1, 0, 1}));
    EXPECT_EQ(makespan({9, 1, 9, 1, 9, 1, 9, 1}, {1, 1}), 20);  // In turn would take 36.
    EXPECT_EQ(makespan({1, 1, 1, 1, 4}, {1, 1}), 4);            // List scheduling would take 6.
    EXPECT_EQ(makespan({3, 3, 2, 2, 2}, {1, 1}), 6);            // Longest-first would take 7.
    EXPECT_EQ(makespan(std::vector<double>(40, 1), {1, 3}), 10);
}

TEST(Queueing, OneBusyTierIsTheMachineRepairModel) {
    // Two clients that think for 1 s and are served in 1 s find the server idle a fifth of the time.
    const Performance result = analyse({2, 1, 0, {1, 0.1, 0.1}}, {1, 1, 1});
    EXPECT_DOUBLE_EQ(result.busy[0], 0.8);
    EXPECT_DOUBLE_EQ(result.latency, 1.5);
}

TEST(Queueing, NoMachineOfAPlanCanBeSpared) {
    const Load load{40, 20, 0, {6, 2.5, 0.2}};
    const Machines machines = fewest_machines(load, 2).value_or(Machines{});
    EXPECT_LE(analyse(load, machines).latency, 2);
    for (std::size_t tier = 0; tier < 2; ++tier) {
        Machines fewer = machines;
        --fewer[tier];
        EXPECT_GT(analyse(load, fewer).latency, 2);
    }
    EXPECT_FALSE(fewest_machines(load, 0.001));
}

TEST(Sizer, ItAsksForOneAtATimeAfterTuningAndGivesThemBack) {
    Sizer sizer;
    const auto after = [&](int seconds, double need, bool tuning) {
        while (seconds-- > 0) sizer.take(need, 2, tuning);
        return sizer.wanted();
    };
    EXPECT_EQ(after(10, 3, true), 2);
    EXPECT_EQ(after(1, 3, false), 3);
    EXPECT_EQ(after(100, 3, false), 4);
    EXPECT_EQ(after(30, 0, false), 3);
    EXPECT_EQ(after(300, 0, false), 1);
}

class Planning : public testing::Test {
protected:
    [[nodiscard]] Result ask(const char* command, const Names& options) const {
        return run(Names{kPressfeed, command, image, "--json"} + options);
    }

    Folder folder;
    std::string image = write_tiff(folder / "a.tif", noise({600, 900}, 3));
};

TEST_F(Planning, AnEstimateHasTheJobsSizeAndWritesNothing) {
    const Result small = ask("estimate", {"-o", folder / "out"});
    EXPECT_EQ(small.number("/bytes"), print({image, "--format", "null"}).number("/bytes"));
    EXPECT_FALSE(std::filesystem::exists(folder / "out"));
    EXPECT_GT(ask("estimate", {"--width", "500in"}).number("/seconds"), 10 * small.number("/seconds"));
    EXPECT_EQ(ask("estimate", {"--width", "500in", "--rate", "10KiB/s"}).text("/holds_rate"), "true");
    EXPECT_CONTAINS(ask("estimate", {"--width", "500in", "--rate", "10TB/s"}).text("/reason"), "would need");
    EXPECT_EQ(ask("plan", {"--deadline", "1h"}).number("/producers"), 1);
    EXPECT_EQ(ask("plan", {"--width", "500in", "--deadline", "1ms"}).text("/producers"), "null");
}

TEST_F(Planning, APlanNamesItsBottleneckAndItsBadLines) {
    const auto planned = [&](const std::string& printer, const std::string& job) {
        const std::string text =
            fmt::format("Latency = '5 min'\nlink = '2 kB/s'\n[[printers]]\n{}\n[[job]]\nfile = 'a.tif'\n{}\n",
                        printer, job);
        return run({kPressfeed, "plan", write_text(folder / "shop.toml", text), "--json"});
    };
    // Four jobs of 2.16 MB are always waiting, and each link takes 1,080 s over one.
    const Result result = planned("count = 4", "dpi = 600");
    EXPECT_EQ(result.text("/bottleneck"), "links");
    EXPECT_EQ(result.number("/links"), 15);
    EXPECT_EQ(result.number("/producers"), 1);
    EXPECT_CONTAINS(planned("rate = 'fast'", "").err, "shop.toml:4: ");
    EXPECT_CONTAINS(planned("", "width = 20").err, "shop.toml:7: ");
    EXPECT_CONTAINS(planned("", "colour = 'red'").err, "an option of print");
}

}  // namespace
}  // namespace pressfeed::test
