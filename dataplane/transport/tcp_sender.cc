#include <list>
#include <thread>

#include "dataplane/transport/outbox.h"
#include "dataplane/transport/tcp.h"
#include "io/error.h"
#include "io/net/socket.h"
#include "io/thread/threads.h"

namespace pressfeed::dataplane {
namespace {

constexpr std::size_t kMaxConnections = 256;
constexpr std::size_t kMaxFramesAtOnce = 16;

/// A thread that answers one receiver's frames, as many at a time as have come.
class Connection {
public:
    Connection(io::Descriptor socket, MakeStream make_stream, const Outbox& outbox)
        : socket_(std::move(socket)), outbox_(outbox), thread_([this, make_stream] { run(make_stream); }) {}
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() { io::hang_up(socket_); }

    [[nodiscard]] bool ended() const { return ended_; }

private:
    void run(MakeStream make_stream) {
        io::name_thread("send");
        try {
            const auto stream = make_stream(socket_.get());
            while (true) answer(*stream);
        } catch (const std::exception&) {
            io::hang_up(socket_);  // The receiver reports its open pulls as lost, and they are tried again.
        }
        ended_ = true;
    }

    void answer(io::Stream& stream) {
        std::array<Frame, kMaxFramesAtOnce> frames;
        const Bytes storage(frames[0].storage().data(), sizeof frames);
        const std::size_t got = stream.receive_some(storage);
        const std::size_t count = io::divide_up(got, sizeof(Frame));
        stream.receive(storage.subspan(got, count * sizeof(Frame) - got), {});

        std::array<io::Piece, 2 * kMaxFramesAtOnce> pieces;
        for (std::size_t i = 0; i < count; ++i) {
            const Ticket ticket = be64toh(frames[i].ticket);
            io::Piece band = outbox_.find(ticket);
            const Frame reply(ticket, band.bytes.size(), stream.sends_without_copy() ? Frame::kZeroCopy : 0);
            if (band.bytes.empty() || !reply.same_band(frames[i]))
                io::fail("a frame that names no band on offer");
            frames[i] = reply;
            pieces[2 * i] = {frames[i].storage(), nullptr};
            pieces[2 * i + 1] = std::move(band);
        }
        stream.send({pieces.data(), 2 * count});
    }

    io::Descriptor socket_;
    const Outbox& outbox_;
    std::atomic<bool> ended_{false};
    std::jthread thread_;
};

class TcpSender final : public Sender {
public:
    explicit TcpSender(const TransportOptions& options)
        : make_stream_(stream_maker(options)),
          listener_(io::listen_tcp("127.0.0.1")),
          thread_([this] { run(); }) {}
    TcpSender(const TcpSender&) = delete;
    TcpSender& operator=(const TcpSender&) = delete;
    ~TcpSender() override { stop_.ring(); }

    [[nodiscard]] std::string address() const override { return io::local_address(listener_); }
    std::unique_ptr<Outlet> open(const std::string& /*ring_address*/, std::size_t band_bytes,
                                 std::size_t depth) override {
        return outbox_.open(band_bytes, depth);
    }

private:
    void run() {
        io::name_thread("accept");
        std::list<Connection> connections;
        while (io::wait_readable({stop_.fd(), listener_.get()}) != stop_.fd()) {
            connections.remove_if([](const Connection& connection) { return connection.ended(); });
            io::Descriptor socket = io::accept_tcp(listener_);
            if (socket && connections.size() < kMaxConnections) {
                connections.emplace_back(std::move(socket), make_stream_, outbox_);
            }
        }
    }

    MakeStream make_stream_;
    Outbox outbox_;
    io::Descriptor listener_;
    io::Doorbell stop_;
    std::jthread thread_;
};

}  // namespace

std::unique_ptr<Sender> make_tcp_sender(const TransportOptions& options) {
    return std::make_unique<TcpSender>(options);
}

}  // namespace pressfeed::dataplane
