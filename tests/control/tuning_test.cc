#include <gtest/gtest.h>

#include "control/tuning/stage.h"
#include "control/tuning/tuner.h"

namespace pressfeed::test {
namespace {

using namespace control;

/// A producer with a backlog, whose bands each take these times. Only `waiting` needs no processor.
struct ModelProducer {
    void run(Tuner& tuner, int samples) const {
        while (samples-- > 0) {
            const double on_thread = rendering + (tuner.seal_queued() ? 0 : sealing);
            const double rate =
                std::min(tuner.in_flight() / (on_thread + waiting), processors / (rendering + sealing));
            tuner.take({1, rate, backlog, fetching * rate, static_cast<double>(tuner.in_flight()),
                        sealing * rate, (rendering + sealing) * rate, 3 * processors});
        }
    }

    double processors = 1;
    double rendering = 1;
    double sealing = 0;
    double waiting = 0;
    double fetching = 0;
    double backlog = 1;
};

TEST(Tuner, TheParabolaIsFittedByLeastSquares) {
    EXPECT_NEAR(parabola_peak({{1, -5.25}, {2, -1.25}, {4, 0.75}, {7, -11.25}}).value_or(0), 3.5, 1e-9);
    EXPECT_FALSE(parabola_peak({{1, 4}, {2, 1}, {3, 0}}));
}

TEST(Tuner, MoreBandsAreInFlightOnlyWhileTheyWait) {
    Tuner tuner({}, 4, 4);
    ModelProducer{.processors = 4}.run(tuner, 100);
    EXPECT_EQ(tuner.in_flight(), 4);
    ModelProducer{.processors = 4, .waiting = 1, .fetching = 1}.run(tuner, 100);
    while (tuner.searching()) ModelProducer{.processors = 4, .waiting = 1, .fetching = 1}.run(tuner, 5);
    EXPECT_NEAR(tuner.in_flight(), 9, 1);
    ModelProducer{.processors = 4}.run(tuner, 3000);
    EXPECT_EQ(tuner.in_flight(), 4);
}

TEST(Tuner, SealingIsQueuedOnlyUnderLoadAndWhereThatIsFaster) {
    Tuner tuner({}, 1, 2);
    ModelProducer{.processors = 2, .sealing = 0.5, .backlog = 0}.run(tuner, 50);
    EXPECT_FALSE(tuner.seal_queued());
    ModelProducer{.processors = 2, .sealing = 0.5}.run(tuner, 50);
    EXPECT_TRUE(tuner.seal_queued());
    ModelProducer{.processors = 2, .sealing = 0.5, .backlog = 0}.run(tuner, 4);
    ModelProducer{.processors = 2, .sealing = 0.5}.run(tuner, 1);
    EXPECT_TRUE(tuner.seal_queued()) << "it flaps";
    ModelProducer{.processors = 2, .sealing = 0.5, .backlog = 0}.run(tuner, 5);
    EXPECT_FALSE(tuner.seal_queued());
    ModelProducer{.processors = 1, .sealing = 0.5}.run(tuner, 50);  // Another program has the second.
    EXPECT_FALSE(tuner.seal_queued());
}

TEST(Tuner, FetchingIsQueuedWhileItBlocksUnlessTheModeIsFixed) {
    Tuner tuner({}, 1, 1);
    Tuner fixed({TuningOptions::Staging::direct, 3}, 1, 1);
    for (Tuner* each : {&tuner, &fixed}) ModelProducer{.fetching = 0.5}.run(*each, 5);
    EXPECT_TRUE(tuner.fetch_queued());
    EXPECT_FALSE(fixed.fetch_queued());
    EXPECT_EQ(fixed.in_flight(), 3);
    ModelProducer{}.run(tuner, 5);
    EXPECT_FALSE(tuner.fetch_queued());
}

TEST(Stage, NoWorkIsLostAsItSwitches) {
    Stage stage("test", 2);
    std::atomic<int> done = 0;
    std::atomic<int> elsewhere = 0;
    for (int i = 0; i < 1000; ++i) {
        stage.set_queued(i / 10 % 2 == 1);
        stage.run([&, caller = std::this_thread::get_id()] {
            ++done, elsewhere += std::this_thread::get_id() == caller ? 0 : 1;
        });
    }
    stage.finish();
    EXPECT_EQ(done, 1000);
    EXPECT_GT(elsewhere, 0);
    EXPECT_LE(elsewhere, 500);
}

}  // namespace
}  // namespace pressfeed::test
