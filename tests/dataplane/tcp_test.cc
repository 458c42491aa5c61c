#include "dataplane/transport/tcp/tcp.h"

#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "io/net/socket.h"
#include "tests/support/program.h"

namespace pressfeed::test {
namespace {

using namespace dataplane;

struct Ending : PullObserver {
    void pulled(Ticket /*ticket*/, const std::string& text) override { problem.set_value(text); }
    std::promise<std::string> problem;
};

std::string pull(Receiver& receiver, const std::string& address, Ticket ticket, Bytes into) {
    const auto ending = std::make_shared<Ending>();
    auto problem = ending->problem.get_future();
    receiver.pull(address, {ticket, 0, into, ending});
    return problem.get();
}

TEST(Tcp, OnlyTheRightTicketAndSizeGetABandAndEitherKindOfEndTalksToTheOther) {
    for (const auto& [sends, receives] : {std::pair("uring", "socket"), std::pair("socket", "uring")}) {
        const auto sender = make_sender({sends});
        const auto receiver = make_receiver({receives});
        const ByteVector band = random_bytes(3'000'000, 1);
        const auto outlet = sender->open("", band.size(), 1);
        std::ranges::copy(band, outlet->begin(7, 0).begin());
        outlet->offer(7, 0, band.size());

        ByteVector got(band.size());
        EXPECT_NE(pull(*receiver, sender->address(), 8, got), "");
        EXPECT_NE(pull(*receiver, sender->address(), 7, Bytes(got).first(10)), "");
        EXPECT_EQ(sender->dropped_packets(), 2);
        EXPECT_TRUE(got == ByteVector(band.size()));
        for (int again = 0; again < 3; ++again) EXPECT_EQ(pull(*receiver, sender->address(), 7, got), "");
        EXPECT_TRUE(got == band);
        EXPECT_FALSE(receiver->stats().zero_copy);  // The kernel always copies on loopback, and says so.
    }
}

TEST(Tcp, ASenderThatSaysTooMuchCannotWriteOutsideTheSlot) {
    const io::Descriptor listener = io::listen_tcp("127.0.0.1");
    const std::jthread liar([&] {
        const io::Descriptor socket = io::accept_tcp(listener);
        Frame frame(7, 5000);
        const ByteVector flood(5000, 0xff);
        error_of([&] {
            const auto stream = io::make_socket_stream(socket.get());
            stream->receive(Frame().storage(), {});
            stream->send(std::array{io::Piece{frame.storage(), nullptr}, io::Piece{flood, nullptr}});
        });
    });
    ByteVector memory(300);
    EXPECT_CONTAINS(
        pull(*make_receiver({"uring"}), io::local_address(listener), 7, Bytes(memory).subspan(100, 100)),
        "wrong band");
    EXPECT_EQ(memory[99] + memory[200], 0);
}

}  // namespace
}  // namespace pressfeed::test
