#include <list>
#include <thread>

#include "dataplane/transport/outbox.h"
#include "dataplane/transport/tcp/tcp.h"
#include "io/net/socket.h"
#include "io/thread/threads.h"

namespace pressfeed::dataplane {
namespace {

constexpr std::size_t kMaxConnections = 256;
constexpr std::size_t kMaxFramesAtOnce = 16;

/// What all connections of a sender use.
struct Source {
    MakeStream make_stream;
    io::Placement placement;
    Outbox outbox{placement.node, {}};
    std::atomic<std::uint64_t> dropped{0};
};

/// A thread that answers one receiver's frames, as many at a time as have come.
class Connection {
public:
    Connection(io::Descriptor socket, Source& source)
        : socket_(std::move(socket)), source_(source), thread_([this] { run(); }) {}
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() { io::hang_up(socket_); }

    [[nodiscard]] bool ended() const { return ended_; }

private:
    void run() {
        io::name_thread("send");
        try {
            const auto stream = source_.make_stream(socket_.get());
            while (answer(*stream)) {
            }
            ++source_.dropped;
        } catch (const std::exception&) {
            // The receiver reports its open pulls as lost, and they are tried again.
        }
        io::hang_up(socket_);
        ended_ = true;
    }

    /// False if a frame names no band on offer. Nothing after it in the stream can be trusted.
    bool answer(io::Stream& stream) {
        std::array<Frame, kMaxFramesAtOnce> frames;
        const Bytes storage(frames[0].storage().data(), sizeof frames);
        const std::size_t got = stream.receive_some(storage);
        const std::size_t count = io::divide_up(got, sizeof(Frame));
        stream.receive(storage.subspan(got, count * sizeof(Frame) - got), {});

        std::array<io::Piece, 2 * kMaxFramesAtOnce> pieces;
        for (std::size_t i = 0; i < count; ++i) {
            const Ticket ticket = be64toh(frames[i].ticket);
            io::Piece band = source_.outbox.find(ticket);
            const Frame reply(ticket, band.bytes.size(), stream.sends_without_copy() ? Frame::kZeroCopy : 0);
            if (band.bytes.empty() || !reply.same_band(frames[i])) return false;
            frames[i] = reply;
            pieces[2 * i] = {frames[i].storage(), nullptr};
            pieces[2 * i + 1] = std::move(band);
        }
        stream.send({pieces.data(), 2 * count});
        return true;
    }

    io::Descriptor socket_;
    Source& source_;
    std::atomic<bool> ended_{false};
    std::jthread thread_;
};

/// A thread that takes the connections to one interface.
class Listener {
public:
    Listener(const std::string& host, Source& source)
        : socket_(io::listen_tcp(host)), thread_([this, &source] { run(source); }) {}
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener() { stop_.ring(); }

    [[nodiscard]] std::string address() const { return io::local_address(socket_); }

private:
    void run(Source& source) {
        io::name_thread("accept");
        io::pin_thread(source.placement.near());
        std::list<Connection> connections;
        while (io::wait_readable({stop_.fd(), socket_.get()}) != stop_.fd()) {
            connections.remove_if([](const Connection& connection) { return connection.ended(); });
            io::Descriptor socket = io::accept_tcp(socket_);
            if (socket && connections.size() < kMaxConnections)
                connections.emplace_back(std::move(socket), source);
        }
    }

    io::Descriptor socket_;
    io::Doorbell stop_;
    std::jthread thread_;
};

class TcpSender final : public Sender {
public:
    explicit TcpSender(const TransportOptions& options)
        : source_{stream_maker(options), place_near_interface(options)} {
        for (const std::string& host : options.interfaces) listeners_.emplace_back(host, source_);
        if (listeners_.empty()) listeners_.emplace_back("127.0.0.1", source_);
    }

    [[nodiscard]] std::string address() const override {
        std::string all;
        for (const Listener& listener : listeners_) all.append(listener.address()).push_back(' ');
        return all;
    }
    [[nodiscard]] const io::Placement& placement() const override { return source_.placement; }
    [[nodiscard]] std::uint64_t dropped_packets() const override { return source_.dropped; }
    std::unique_ptr<Outlet> open(const std::string& /*ring_address*/, std::size_t band_bytes,
                                 std::size_t depth) override {
        return source_.outbox.open(band_bytes, depth);
    }

private:
    Source source_;
    std::list<Listener> listeners_;
};

}  // namespace

std::unique_ptr<Sender> make_tcp_sender(const TransportOptions& options) {
    return std::make_unique<TcpSender>(options);
}

}  // namespace pressfeed::dataplane
