#include <sys/socket.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <sstream>
#include <thread>

#include "dataplane/transport/tcp/tcp.h"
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

    /// How good a choice this is for the next pull; lower is better. One that has just broken comes last,
    /// so that a dead link does not take every retry.
    [[nodiscard]] std::size_t load() const {
        const std::lock_guard lock(mutex_);
        return broken_ && Clock::now() < *broken_ + std::chrono::seconds(10) ? SIZE_MAX : open_.size();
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
            broken_ = Clock::now();
            const std::deque<Pull> lost = std::exchange(open_, {});
            lock.unlock();
            io::hang_up(socket_);
            for (const Pull& pull : lost) pull.observer->pulled(pull.ticket, error.what());
        }
    }

    void receive(io::Stream& stream, const Pull& pull) {
        Frame frame;
        constexpr int kWakeBytes = 256 << 10;
        // Waking for every segment is costly for both ends. A larger step is safe only
        // while at least that much is still to come.
        const std::size_t bulk =
            pull.destination.size() / 2 > kWakeBytes ? pull.destination.size() - kWakeBytes : 0;
        if (bulk > 0) io::wake_for(socket_, kWakeBytes);
        stream.receive(frame.storage(), pull.destination.first(bulk));
        if (bulk > 0) io::wake_for(socket_, 1);
        stream.receive(pull.destination.subspan(bulk), {});
        if (!frame.same_band({pull.ticket, pull.destination.size()}))
            io::fail("{} sent the wrong band", address_);
        zero_copy_ = (be32toh(frame.flags) & Frame::kZeroCopy) != 0;
    }

    std::string address_;
    io::Descriptor socket_;
    std::atomic<bool>& zero_copy_;

    mutable std::mutex mutex_;
    std::condition_variable_any asked_;
    std::deque<Pull> open_;
    bool connected_ = false;
    std::optional<Clock::time_point> broken_;
    std::jthread thread_;
};

class TcpReceiver final : public Receiver {
public:
    explicit TcpReceiver(const TransportOptions& options)
        : make_stream_(stream_maker(options)),
          connections_(options.connections),
          placement_(place_near_interface(options)) {}

    void pull(const std::string& address, Pull pull) override {
        Lane& lane = *std::ranges::min_element(lanes_to(address), {}, [](const Lane& candidate) {
            return candidate.connection ? candidate.connection->load() : 0;
        });
        if (lane.connection && lane.connection->ask(pull)) return;
        lane.connection =
            std::make_unique<Connection>(lane.address, std::move(pull), make_stream_, zero_copy_);
    }

    [[nodiscard]] const io::Placement& placement() const override { return placement_; }
    [[nodiscard]] TransportStats stats() const override { return {.zero_copy = zero_copy_}; }

private:
    /// A connection is made when it is first needed, and again after it has broken.
    struct Lane {
        std::string address;
        std::unique_ptr<Connection> connection;
    };

    // A sender's address lists its interfaces.
    std::vector<Lane>& lanes_to(const std::string& sender) {
        const auto [entry, is_new] = senders_.try_emplace(sender);
        for (std::uint32_t i = 0; is_new && i < connections_; ++i) {
            std::istringstream interfaces(sender);
            for (std::string address; interfaces >> address;) entry->second.push_back({address, nullptr});
        }
        if (entry->second.empty()) io::fail("the producer has no network address");
        return entry->second;
    }

    MakeStream make_stream_;
    std::uint32_t connections_;
    io::Placement placement_;
    std::atomic<bool> zero_copy_{false};
    std::map<std::string, std::vector<Lane>> senders_;
};

}  // namespace

std::unique_ptr<Receiver> make_tcp_receiver(const TransportOptions& options) {
    return std::make_unique<TcpReceiver>(options);
}

}  // namespace pressfeed::dataplane
