#include "control/protocol/link.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "io/random.h"
#include "tests/support/program.h"

namespace pressfeed::test {
namespace {

using namespace control;
using namespace std::chrono_literals;

TEST(Link, OnlyHoldersOfTheKeyAreHeard) {
    const std::string key = Network::new_key();
    const std::string endpoint = fmt::format("ipc://@pressfeed-test-{}", io::random_number());
    Hub hub(Network(key), endpoint);
    Link stranger(Network(Network::new_key()), endpoint, "stranger");
    stranger.send(message_for(1));
    Link member(Network(key), endpoint, "member");

    // Many round trips, so that the stranger has had its chance.
    const io::Doorbell never;
    for (std::uint64_t job = 2; job < 50; ++job) {
        member.send(message_for(job));
        std::string from;
        wire::Batch batch;
        await([&] { return hub.wait(never.fd(), 100ms) && hub.receive(from, batch); });
        ASSERT_TRUE(from.starts_with("member#"));
        hub.send(from, batch);
        ASSERT_TRUE(member.receive(batch, never.fd(), 60s));
        EXPECT_EQ(batch.messages(0).job(), job);
    }
}

}  // namespace
}  // namespace pressfeed::test
