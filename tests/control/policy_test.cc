// Policies, task files and `pressfeed simulate`.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "control/policy/simulation.h"
#include "tests/support/program.h"

namespace pressfeed::test {
namespace {

using namespace control;

// The worked example of R. Nemetz's thesis.
const std::string kExample = R"(start
0 10 5 5 6 7 8
1 20 4 25 22 12 13
2 20 1 15 12 20 21
3 18 1 26 11 12 10
4 15 2 20 20 20 20
5 15 2 10 9 10 4
6 15 3 10 10 10 10
7 30 1 14 31 17 18
8 14 5 30 16 19 18
)";

Result simulated(const std::string& tasks, const Names& options) {
    const Folder folder;
    return run(Names{kPressfeed, "simulate", write_text(folder / "tasks.txt", tasks), "--json"} + options);
}

const Policy& automatic() { return policies().front(); }

TEST(Policies, ThePublishedSixMeetThePublishedDeadlines) {
    for (const auto& [name, met] : std::map<std::string, int>{
             {"fifo", 3}, {"edf", 2}, {"greedy", 3}, {"committed", 3}, {"lookahead", 4}, {"forced", 5}})
        EXPECT_EQ(simulated(kExample, {"--policy", name}).number("/met"), met) << name;
    const Result greedy = simulated(kExample, {"--policy", "greedy"});
    EXPECT_EQ(greedy.number("/makespan"), 34);
    EXPECT_GE(simulated(kExample, {}).number("/met"), 5);
}

TEST(Policies, AutoMissesFewerThanAnyOtherUnderOverload) {
    for (const double error : {0.0, 0.3}) {
        const Workload workload = random_workload(1500, 3, 7, error);
        const std::size_t missed = simulate(automatic(), workload).late.size();
        for (const Policy& other : policies()) {
            if (&other != &automatic()) {
                EXPECT_LT(missed, simulate(other, workload).late.size()) << other.name;
            }
        }
    }
}

TEST(Policies, AutoStarvesNoJob) {
    // Urgent work of a higher priority comes twice as fast as it can be done, for 1,000 seconds.
    Workload workload{{{0, 0.5, HUGE_VAL, 0, {1}}}, {"press"}};
    for (std::uint64_t id = 1; id <= 2000; ++id)
        workload.tasks.push_back({id, static_cast<double>(id - 1) / 2, 3, 1, {1}});
    const Outcome outcome = simulate(automatic(), workload);
    EXPECT_LT(outcome.runs[0].start, 510);
    EXPECT_GT(outcome.runs.size() - outcome.late.size(), 900);
}

TEST(Policies, AutoLetsAnOlderJobGoFirstWhereThatMakesNothingLate) {
    const auto first = [](double allowed) {
        const Outcome outcome =
            simulate(automatic(), {{{0, 0, HUGE_VAL, 0, {10}}, {1, 1, allowed, 0, {10}}}, {"press"}, {5}});
        return outcome.runs[0].start < outcome.runs[1].start ? 0 : 1;
    };
    EXPECT_EQ(first(100), 0);
    EXPECT_EQ(first(20), 1);
}

TEST(Policies, EveryPolicyRunsEachTaskOnceOnAUnitThatItCanUseAndKeepsPriorities) {
    Workload workload = random_workload(300, 4, 3, 0);
    workload.actual.clear();
    for (Task& task : workload.tasks) {
        task.seconds[task.id % 4] = HUGE_VAL;
        if (task.id % 3 == 0) task.allowed = HUGE_VAL;
        if (task.id % 30 == 0) task.priority = 1;
    }
    for (const Policy& policy : policies()) {
        const Outcome outcome = simulate(policy, workload);
        std::map<std::pair<std::size_t, double>, double> ends;
        for (const Task& task : workload.tasks) {
            const Outcome::Run& run = outcome.runs[task.id];
            ASSERT_TRUE(run.start >= task.arrival && std::isfinite(run.end)) << policy.name;
            ASSERT_LT(run.start - task.arrival, task.priority == 1 ? 1500 : HUGE_VAL) << policy.name;
            ends[{run.unit, run.start}] = run.end;
        }
        ASSERT_EQ(ends.size(), workload.tasks.size());
        for (auto run = ends.begin(), next = std::next(run); next != ends.end(); run = next++)
            ASSERT_TRUE(run->first.first != next->first.first || run->second <= next->first.second)
                << policy.name;
    }
}

TEST(TaskFile, ItIsReadAsASpreadsheetSavesIt) {
    const Result plain = simulated("1 4 0 2.5 9\n2 3 1 2.5 9\n", {});
    EXPECT_EQ(plain.text("/late"), "[2]");
    EXPECT_EQ(simulated("\xef\xbb\xbfMonday\r\n\r\nArrival (s);ID;Deadline "
                        "(s);Latex;Roland\r\n0;1;4;2,5;9\r\n;;;;\r\n1;2;3;2,5;9\r\n",
                        {})
                  .out,
              plain.out);
}

TEST(TaskFile, ABadLineIsNamed) {
    EXPECT_CONTAINS(simulated("id,deadline,A,B\n1,2,3,4\n", {}).err, "must include 'deadline' and 'arrival'");
    EXPECT_CONTAINS(simulated("id,deadline (min),arrival,A\n1,2,3,4\n", {}).err, "must be in seconds");
    for (const auto& [line, reason] : std::map<std::string, std::string>{
             {"9 10 5 5 6 7", "line 11: the time on unit 4 is missing"},
             {"9 10 5 5 six 7 8", "line 11: expected a number, not 'six'"},
             {"job9 10 5 5 6 7 8", "line 11: expected a number, not 'job9'"},
             {"8 10 5 5 6 7 8", "line 11: 8 is in line 10 already"},
             {"9 1.200 5 5 6 7 8", "line 11: the deadline could be 1.2 or 1200"},
             {"9 10 -5 5 6 7 8", "line 11: the arrival must be"},
             {"9 10 5 5 6 7 8 9", "line 11: it has more"}}) {
        const Result result = simulated(kExample + line, {});
        EXPECT_EQ(result.status, 1);
        EXPECT_CONTAINS(result.err, "tasks.txt: " + reason);
    }
}

TEST(Gantt, ItHasABarForEachTaskAndNamesStayText) {
    const Folder folder;
    simulated("id,deadline,arrival,<b>&\n1,1,0,2\n2,9,0,2\n",
              {"--policy", "fifo", "--gantt", folder / "chart.svg"});
    const std::string svg = read_text(folder / "chart.svg");
    EXPECT_CONTAINS(svg, R"(class="late"><title>task 1: 0 to 2 s)");
    EXPECT_CONTAINS(svg, R"(class="met"><title>task 2: 2 to 4 s)");
    EXPECT_CONTAINS(svg, "&lt;b&gt;&amp;");
}

}  // namespace
}  // namespace pressfeed::test
