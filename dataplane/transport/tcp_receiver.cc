#include <sys/socket.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "dataplane/transport/tcp.h"
#include "io/error.h"
#include "io/net/socket.h"
#include "io/thread/threads.h"

namespace pressfeed::dataplane {
namespace {

/// A thread that takes one sender's bands, in the order that they were asked for.
class Connection {
public:
    Connection(const std::string& address, Pull first, MakeStream make_stream, std::atomic<bool>& zero_copy)
        : address_(address),
          socket_(io::tcp_socket_for(address)),
          zero_copy_(zero_copy),
          open_{std::move(first)},
          thread_([this, make_stream](const std::stop_token& stop) { run(make_stream, stop); }) {}
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() { io::hang_up(socket_); }

    /// False if the connection is broken.
    bool ask(const Pull& pull) {
        const std::lock_guard lock(mutex_);
        if (broken_) return false;
        open_.push_back(pull);
        if (connected_) send_frame(pull);
        asked_.notify_one();
        return true;
    }

private:
    // The scheduler keeps few pulls open, so their frames always fit the socket's buffer.
    void send_frame(const Pull& pull) {
        Frame frame(pull.ticket, pull.destination.size());
        const ssize_t sent = send(socket_.get(), &frame, sizeof frame, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent != sizeof frame) io::hang_up(socket_);
    }

    void run(MakeStream make_stream, const std::stop_token& stop) {
        io::name_thread("receive");
        std::unique_lock lock(mutex_, std::defer_lock);
        try {
            io::connect_tcp(socket_, address_);
            const auto stream = make_stream(socket_.get());
            lock.lock();
            connected_ = true;
            for (const Pull& pull : open_) send_frame(pull);
            while (asked_.wait(lock, stop, [this] { return !open_.empty(); })) {
                const Pull pull = open_.front();
                lock.unlock();
                receive(*stream, pull);
                pull.observer->pulled(pull.ticket, {});
                lock.lock();
                open_.pop_front();
            }
        } catch (const std::exception& error) {
            if (!lock) lock.lock();
            broken_ = true;
            const std::deque<Pull> lost = std::move(open_);
            lock.unlock();
            io::hang_up(socket_);
            for (const Pull& pull : lost) pull.observer->pulled(pull.ticket, error.what());
        }
    }

    void receive(io::Stream& stream, const Pull& pull) {
        Frame frame;
        stream.receive(frame.storage(), pull.destination);
        if (!frame.same_band({pull.ticket, pull.destination.size()}))
            io::fail("{} sent the wrong band", address_);
        zero_copy_ = (be32toh(frame.flags) & Frame::kZeroCopy) != 0;
    }

    std::string address_;
    io::Descriptor socket_;
    std::atomic<bool>& zero_copy_;

    std::mutex mutex_;
    std::condition_variable_any asked_;
    std::deque<Pull> open_;
    bool connected_ = false;
    bool broken_ = false;
    std::jthread thread_;
};

class TcpReceiver final : public Receiver {
public:
    explicit TcpReceiver(const TransportOptions& options) : make_stream_(stream_maker(options)) {}

    void pull(const std::string& address, Pull pull) override {
        std::unique_ptr<Connection>& connection = connections_[address];
        if (connection && connection->ask(pull)) return;
        connection = std::make_unique<Connection>(address, std::move(pull), make_stream_, zero_copy_);
    }

    [[nodiscard]] TransportStats stats() const override { return {.zero_copy = zero_copy_}; }

private:
    MakeStream make_stream_;
    std::atomic<bool> zero_copy_{false};
    std::map<std::string, std::unique_ptr<Connection>> connections_;
};

}  // namespace

std::unique_ptr<Receiver> make_tcp_receiver(const TransportOptions& options) {
    return std::make_unique<TcpReceiver>(options);
}

}  // namespace pressfeed::dataplane
