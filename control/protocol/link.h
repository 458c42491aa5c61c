#pragma once
#include <chrono>
#include <memory>
#include <mutex>
#include <string>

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

/// A node's or client's connection to the scheduler. Any thread sends; one thread receives.
class Link {
public:
    /// The scheduler knows this link as `name`.
    Link(Network network, const std::string& endpoint, const std::string& name);
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link();

    /// Never blocks.
    void send(wire::Message message);
    /// Waits for messages. False, with none, after `timeout` or once `wake_fd` is readable.
    bool receive(wire::Batch& batch, int wake_fd, std::chrono::milliseconds timeout = io::kForever);

private:
    Network network_;
    std::mutex mutex_;
    std::unique_ptr<zmq::socket_t> socket_;
    int socket_fd_;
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

    void send(const std::string& to, const wire::Batch& batch);
    /// Takes a batch if one has come.
    bool receive(std::string& from, wire::Batch& batch);
    /// Waits until a batch may have come. False once `stop_fd` is readable.
    bool wait(int stop_fd, std::chrono::milliseconds timeout);

private:
    void judge_key();

    Network network_;
    std::unique_ptr<zmq::socket_t> gate_;  // ZeroMQ asks here whether a peer's key is ours.
    std::unique_ptr<zmq::socket_t> socket_;
};

}  // namespace pressfeed::control
