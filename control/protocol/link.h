#pragma once
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "control/messages.pb.h"
#include "io/file/descriptor.h"

namespace zmq {
class context_t;
class socket_t;
}  // namespace zmq

namespace pressfeed::control {

/// A process's ZeroMQ context and the key that lets it in: a CURVE secret key, as 40 characters of Z85.
/// Every node holds the same key. Links within a process do not use it.
class Network {
public:
    /// With an empty key, only links within this process work.
    explicit Network(std::string key);
    static std::string new_key();
    static bool is_key(const std::string& text);
    /// 32 bytes that only holders of the key can work out, and that differ for each purpose.
    [[nodiscard]] std::string secret_for(const std::string& purpose) const;

private:
    friend class Link;
    friend class Hub;

    std::shared_ptr<zmq::context_t> context_;
    std::string secret_key_;
    std::string public_key_;
};

/// Where the scheduler is for links in its own process.
constexpr const char* kInProcess = "inproc://scheduler";

inline wire::Message message_for(std::uint64_t job) {
    wire::Message message;
    message.set_job(job);
    return message;
}

/// Of the first endpoint, or loopback if that has none.
std::string host_of(const std::string& endpoints);
inline bool is_wildcard(const std::string& host) { return host == "*" || host == "0.0.0.0" || host == "::"; }

std::uint64_t new_job_id();

/// A node's or client's connection to the scheduler that leads. Any thread sends; one thread receives.
/// Messages arrive in order, and if any are lost the scheduler gets Reconnected.
class Link {
public:
    /// `endpoints` are those of all schedulers, with commas between them. They know this link as `name`, a
    /// '#' and a random number.
    Link(Network network, const std::string& endpoints, const std::string& name);
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link();

    /// Never blocks. What a new leader must hear goes `to_all`.
    void send(wire::Message message, bool to_all = false);
    /// Waits for messages. False, with none, after `timeout` or once `wake_fd` is readable.
    bool receive(wire::Batch& batch, int wake_fd, std::chrono::milliseconds timeout = io::kForever);
    /// Since a scheduler was last heard, or the link was made.
    [[nodiscard]] std::chrono::steady_clock::duration silence();

private:
    struct Peer {
        std::unique_ptr<zmq::socket_t> socket;
        std::uint64_t sent = 0;
        std::uint64_t received = 0;
    };

    void send_to(Peer& peer, wire::Batch& batch);
    bool take(wire::Batch& batch);

    Network network_;
    std::mutex mutex_;
    std::vector<Peer> peers_;
    Peer* leader_ = nullptr;
    std::uint64_t epoch_ = 0;
    std::chrono::steady_clock::time_point heard_ = std::chrono::steady_clock::now();
    io::Descriptor sockets_;  // An epoll of them.
    io::Doorbell arrived_;
};

/// The scheduler's end of every link, for one thread. It admits only holders of the key.
class Hub {
public:
    /// Listens in this process and, unless it is empty, on `endpoint`.
    Hub(Network network, const std::string& endpoint);
    Hub(const Hub&) = delete;
    Hub& operator=(const Hub&) = delete;
    ~Hub();

    /// False if that link is not connected.
    bool send(const std::string& to, wire::Batch& batch);
    /// Forgets links that have been quiet since the last call.
    void sweep();
    /// Takes a batch if one has come. It starts with Reconnected if one before it was lost.
    bool receive(std::string& from, wire::Batch& batch);
    /// Waits until a batch may have come, or for `bell`, which it clears. False once `stop_fd` is readable.
    bool wait(int stop_fd, std::chrono::milliseconds timeout, const io::Doorbell* bell = nullptr);

private:
    struct Peer {
        std::uint64_t sent = 0;
        std::uint64_t received = 0;
        bool heard = true;
    };

    void judge_key();

    Network network_;
    std::unique_ptr<zmq::socket_t> gate_;  // ZeroMQ asks here whether a peer's key is ours.
    std::unique_ptr<zmq::socket_t> socket_;
    std::map<std::string, Peer> peers_;
};

}  // namespace pressfeed::control
