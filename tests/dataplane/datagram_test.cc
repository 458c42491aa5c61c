// The datagram protocol with no DPDK: real senders and a real receiver on a simulated wire and clock.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "dataplane/transport/datagram/puller.h"
#include "dataplane/transport/datagram/responder.h"
#include "tests/support/files.h"

namespace pressfeed::test {
namespace {

using namespace dataplane;
using namespace dataplane::datagram;
using namespace std::chrono_literals;

constexpr std::uint16_t kChunk = 64;
constexpr std::size_t kWindowChunks = 40;
constexpr std::size_t kSenders = 3;

ByteVector datagram_of(const Header& header, ConstBytes body = {}) {
    ByteVector bytes(kHeaderBytes + body.size());
    encode(header, bytes.data());
    std::ranges::copy(body, bytes.begin() + kHeaderBytes);
    return bytes;
}

struct Faults {
    unsigned loss = 0;  // Percentages.
    unsigned duplication = 0;
    unsigned reordering = 0;
};

struct Endings : PullObserver {
    void pulled(Ticket ticket, const std::string& problem) override {
        EXPECT_TRUE(problems.emplace(ticket, problem).second) << "reported twice";
        order.push_back(ticket);
    }
    std::map<Ticket, std::string> problems;
    std::vector<Ticket> order;
};

class Wire {
public:
    Wire(unsigned seed, Faults faults) : random_(seed), faults_(faults) {
        for (std::size_t i = 0; i < kSenders; ++i) {
            puller.add_peer(kChunk);
            restart(i);
        }
    }

    /// The sender forgets everything, as a new process would.
    void restart(std::size_t sender) { hosts_[sender] = std::make_unique<Host>(); }

    Ticket pull(std::size_t sender, BandNumber band, std::size_t bytes) {
        const Ticket ticket = sent.size() + 1;
        sent[ticket] = random_bytes(bytes, ticket);
        std::ranges::copy(sent[ticket], hosts_[sender]->outlet->begin(ticket, 0).begin());
        hosts_[sender]->outlet->offer(ticket, 0, bytes);
        received[ticket].resize(bytes);
        puller.add(sender, {ticket, band, received[ticket], endings});
        return ticket;
    }

    void run(std::size_t turns = 1'000'000) {
        std::vector<Puller::Request> requests;
        for (; turns > 0 && !puller.idle(); --turns, requests.clear()) {
            now_ += in_transit_.empty() ? 100us : 10us;
            puller.poll(now_, requests);
            for (const Puller::Request& request : requests) post(request.peer, datagram_of(request.header));
            for (const auto& host : hosts_) answer(*host);
            const auto chunks = std::ranges::count_if(
                in_transit_, [](const auto& entry) { return entry.second.first == kSenders; });
            most_in_transit = std::max<std::size_t>(most_in_transit, chunks);
            deliver();
        }
    }

    Puller puller{kWindowChunks * kChunk};
    std::shared_ptr<Endings> endings = std::make_shared<Endings>();
    std::map<Ticket, ByteVector> sent;
    std::map<Ticket, ByteVector> received;
    std::size_t chunks_sent = 0;
    std::size_t chunks_lost = 0;
    std::size_t most_in_transit = 0;

private:
    struct Host {
        Outbox outbox{0, {}};
        std::unique_ptr<Outlet> outlet = outbox.open(20'000, 0);
        Responder responder{outbox, kChunk};
    };

    bool happens(unsigned percent) { return random_() % 100 < percent; }

    /// `to` is a sender, or kSenders for the receiver.
    void post(std::size_t to, const ByteVector& bytes) {
        const bool lost = happens(faults_.loss);
        if (lost && to == kSenders) ++chunks_lost;
        for (int copies = lost ? 0 : 1 + static_cast<int>(happens(faults_.duplication)); copies > 0;
             --copies) {
            in_transit_.emplace(now_ + 50us + (happens(faults_.reordering) ? random_() % 900 : 0) * 1us,
                                std::pair(to, bytes));
        }
    }

    void answer(Host& host) {
        std::array<Responder::Chunk, 8> chunks{};
        const std::size_t count = std::min<std::size_t>(host.responder.peek(chunks), 1 + random_() % 8);
        for (std::size_t i = 0; i < count; ++i)
            post(kSenders, datagram_of(chunks[i].header, chunks[i].bytes));
        host.responder.sent(count);
        chunks_sent += count;
    }

    void deliver() {
        while (!in_transit_.empty() && in_transit_.begin()->first <= now_) {
            const auto [to, bytes] = std::move(in_transit_.extract(in_transit_.begin()).mapped());
            if (to == kSenders) puller.receive(now_, bytes);
            if (to < kSenders) hosts_[to]->responder.receive({}, bytes);
        }
    }

    std::minstd_rand random_;
    Faults faults_;
    Clock::time_point now_{1s};
    std::array<std::unique_ptr<Host>, kSenders> hosts_;
    std::multimap<Clock::time_point, std::pair<std::size_t, ByteVector>> in_transit_;
};

TEST(Datagrams, EveryBandArrivesOnceAndWholeUnderLossDuplicationAndReordering) {
    for (unsigned seed = 1; seed <= 60; ++seed) {
        Wire wire(seed, {seed % 4 * 10, seed % 3 * 10, seed % 5 * 8});
        for (BandNumber band = 0; band < 7; ++band) {
            wire.pull(band % kSenders, band, 1 + (seed * band * 977) % 9000);
            wire.run(seed % 20);
        }
        wire.run();
        ASSERT_TRUE(wire.received == wire.sent) << "seed " << seed;
        for (const auto& [ticket, problem] : wire.endings->problems)
            ASSERT_EQ(problem, "") << "seed " << seed;
        ASSERT_EQ(wire.endings->order.size(), 7);
    }
}

TEST(Datagrams, AllSendersShareOneWindowAndTheLowestBandGoesFirst) {
    Wire wire(1, {});
    for (std::size_t sender = 0; sender < kSenders; ++sender) wire.pull(sender, 9 - sender, 19'200);
    wire.run();
    EXPECT_EQ(wire.endings->order, (std::vector<Ticket>{3, 2, 1}));
    EXPECT_LE(wire.most_in_transit, kWindowChunks);
    EXPECT_EQ(wire.chunks_sent, 900);
}

TEST(Datagrams, OnlyWhatWasLostIsSentAgain) {
    Wire wire(5, {.loss = 5});
    for (BandNumber band = 0; band < 6; ++band) wire.pull(0, band, 19'200);
    wire.run();
    EXPECT_GT(wire.chunks_lost, 50);
    EXPECT_LE(wire.chunks_sent, 1800 + wire.chunks_lost + 10);  // And a few probes.
}

TEST(Datagrams, ARestartedSenderLosesItsPullsHoldsUpNobodyAndServesAgain) {
    for (unsigned seed = 1; seed <= 10; ++seed) {
        Wire wire(seed, {seed, seed, seed});
        const Ticket doomed = wire.pull(0, 0, 19'000);
        const Ticket other = wire.pull(1, 1, 19'000);
        wire.run(2 + seed);
        wire.restart(0);
        wire.run();
        const Ticket retry = wire.pull(0, 0, 19'000);
        wire.run();
        EXPECT_EQ(wire.endings->order, (std::vector{other, doomed, retry}));
        EXPECT_EQ(wire.endings->problems[doomed], "the sender did not answer");
        EXPECT_TRUE(wire.received[other] == wire.sent[other] && wire.received[retry] == wire.sent[retry]);
    }
}

TEST(Datagrams, MalformedAndUnticketedChunksAreCountedAndWriteNothing) {
    Puller puller(1 << 20);
    ByteVector memory(300);
    puller.add(puller.add_peer(kChunk), {7, 0, Bytes(memory).subspan(100, 100), std::make_shared<Endings>()});
    const auto chunk = [](Ticket ticket, std::uint32_t index, std::size_t bytes,
                          std::uint16_t chunk_bytes = kChunk) {
        return datagram_of({Header::Kind::chunk, ticket, 0, index, 0, chunk_bytes}, ByteVector(bytes, 0xff));
    };
    ByteVector other_version = chunk(7, 0, 64);
    ++other_version[2];
    const std::vector<ByteVector> bad{
        chunk(8, 0, 64),     chunk(0, 0, 64),
        chunk(7, 2, 64),     chunk(7, ~0U, 64),
        chunk(7, 1, 64),     chunk(7, 0, 63),
        chunk(7, 2, 0),      chunk(7, 0, 100, 100),
        other_version,       {},
        random_bytes(88, 1), datagram_of({Header::Kind::request, 7, 0, 0, 1, kChunk})};
    for (const ByteVector& bytes : bad) puller.receive({}, bytes);
    EXPECT_EQ(puller.stats().dropped_packets, bad.size());
    EXPECT_EQ(memory, ByteVector(300));
    puller.receive({}, chunk(7, 1, 36));
    EXPECT_EQ(std::ranges::count(memory, 0xff), 36);
    EXPECT_EQ(memory[199], 0xff);
}

TEST(Datagrams, ARequestGetsNothingButTheBandOnOffer) {
    Outbox outbox(0, {});
    const auto outlet = outbox.open(1000, 1);
    outlet->begin(7, 0);
    Responder responder(outbox, kChunk);
    const auto ask = [&](Ticket ticket, std::uint32_t first, std::uint16_t count, std::uint16_t chunk_bytes) {
        return responder.receive({},
                                 datagram_of({Header::Kind::request, ticket, 0, first, count, chunk_bytes}));
    };
    EXPECT_FALSE(ask(7, 0, 1, 64));  // Still being rendered.
    outlet->offer(7, 0, 100);
    EXPECT_FALSE(ask(8, 0, 1, 64) || ask(0, 0, 1, 64) || ask(7, 0, 3, 64) || ask(7, ~0U, 2, 64) ||
                 ask(7, 0, 0, 64) || ask(7, 0, 1, 0) || ask(7, 0, 1, 65));
    EXPECT_TRUE(ask(7, 0, 2, 64));
}

TEST(Framing, ReadsWhatItWritesAndRefusesBrokenLengths) {
    const Station us{{2, 0, 0, 0, 0, 1}, parse_ip("192.0.2.1")};
    const Station them{{2, 0, 0, 0, 0, 2}, parse_ip("192.0.2.2")};
    ByteVector frame(60);
    write_arp(them, {{}, us.ip}, frame.data());
    EXPECT_EQ(ByteVector(frame.begin(), frame.begin() + 22),
              (ByteVector{255, 255, 255, 255, 255, 255, 2, 0, 0, 0, 0, 2, 8, 6, 0, 1, 8, 0, 6, 4, 0, 1}));
    EXPECT_EQ(parse_frame(frame, us.ip).kind, Incoming::Kind::arp_question);
    EXPECT_EQ(parse_frame(frame, them.ip).kind, Incoming::Kind::not_ours);
    write_arp(them, us, frame.data());
    EXPECT_EQ(parse_frame(frame, us.ip).kind, Incoming::Kind::arp_answer);
    EXPECT_EQ(parse_frame(frame, us.ip).from.mac, them.mac);

    write_udp_headers(them, us, 5, frame.data());
    EXPECT_EQ(parse_frame(frame, us.ip).payload.size(), 5);
    write_udp_headers(them, us, 19, frame.data());
    EXPECT_EQ(parse_frame(frame, us.ip).kind, Incoming::Kind::malformed);
}

}  // namespace
}  // namespace pressfeed::test
