#include "control/protocol/link.h"

#include <zmq_addon.hpp>

#include "io/error.h"

namespace pressfeed::control {
namespace {

constexpr std::size_t kKeyChars = 40;
constexpr std::int64_t kMaxFrameBytes = 256 << 20;
// ZeroMQ drops what is over this. Every message but the heartbeat answers another, and the scheduler has
// few bands open at once, so only heartbeats to a scheduler that is away can pile up.
constexpr int kMaxQueuedFrames = 100'000;

std::unique_ptr<zmq::socket_t> make_socket(zmq::context_t& context, zmq::socket_type type) {
    auto socket = std::make_unique<zmq::socket_t>(context, type);
    socket->set(zmq::sockopt::linger, 0);
    socket->set(zmq::sockopt::sndhwm, kMaxQueuedFrames);
    socket->set(zmq::sockopt::maxmsgsize, kMaxFrameBytes);
    return socket;
}

void send_batch(zmq::socket_t& socket, const wire::Batch& batch) {
    thread_local std::string bytes;
    batch.SerializeToString(&bytes);
    std::ignore = socket.send(zmq::buffer(bytes), zmq::send_flags::dontwait);
}

bool receive_batch(zmq::socket_t& socket, wire::Batch& batch) {
    zmq::message_t frame;
    if (!socket.recv(frame, zmq::recv_flags::dontwait)) return false;
    if (!batch.ParseFromArray(frame.data(), static_cast<int>(frame.size()))) batch.Clear();
    return true;
}

}  // namespace

Network::Network(std::string key)
    : context_(std::make_shared<zmq::context_t>(key.empty() ? 0 : 1)), secret_key_(std::move(key)) {
    if (secret_key_.empty()) return;
    public_key_.resize(kKeyChars);
    if (!is_key(secret_key_)) io::fail("not a cluster key");
    zmq_curve_public(public_key_.data(), secret_key_.c_str());
}

bool Network::is_key(const std::string& text) {
    std::array<std::uint8_t, 32> bytes{};
    return text.size() == kKeyChars && zmq_z85_decode(bytes.data(), text.c_str()) != nullptr;
}

std::string Network::new_key() {
    std::string public_key(kKeyChars, '\0');
    std::string secret_key(kKeyChars, '\0');
    io::check(zmq_curve_keypair(public_key.data(), secret_key.data()), "cannot make a cluster key");
    return secret_key;
}

Link::Link(Network network, const std::string& endpoint, const std::string& name)
    : network_(std::move(network)),
      socket_(make_socket(*network_.context_, zmq::socket_type::dealer)),
      socket_fd_(socket_->get(zmq::sockopt::fd)) {
    socket_->set(zmq::sockopt::routing_id, name);
    if (endpoint != kInProcess) {
        socket_->set(zmq::sockopt::ipv6, endpoint.find('[') != std::string::npos);
        socket_->set(zmq::sockopt::curve_serverkey, network_.public_key_);
        socket_->set(zmq::sockopt::curve_publickey, network_.public_key_);
        socket_->set(zmq::sockopt::curve_secretkey, network_.secret_key_);
    }
    if (zmq_connect(socket_->handle(), endpoint.c_str()) != 0)
        io::fail_system("cannot connect to " + endpoint);
}

Link::~Link() = default;

void Link::send(wire::Message message) {
    wire::Batch batch;
    *batch.add_messages() = std::move(message);
    const std::lock_guard lock(mutex_);
    send_batch(*socket_, batch);
    // ZMQ_FD is edge-triggered, and any call on the socket may have taken the edge from the receiver.
    if ((socket_->get(zmq::sockopt::events) & ZMQ_POLLIN) != 0) arrived_.ring();
}

bool Link::receive(wire::Batch& batch, int wake_fd, std::chrono::milliseconds timeout) {
    while (true) {
        {
            const std::lock_guard lock(mutex_);
            if (receive_batch(*socket_, batch)) return true;
        }
        const int ready = io::wait_readable({wake_fd, arrived_.fd(), socket_fd_}, timeout);
        if (ready < 0 || ready == wake_fd) break;
        if (ready == arrived_.fd()) arrived_.clear();
    }
    batch.Clear();
    return false;
}

Hub::Hub(Network network, const std::string& endpoint)
    : network_(std::move(network)),
      gate_(make_socket(*network_.context_, zmq::socket_type::rep)),
      socket_(make_socket(*network_.context_, zmq::socket_type::router)) {
    gate_->bind("inproc://zeromq.zap.01");
    socket_->bind(kInProcess);
    if (endpoint.empty()) return;
    socket_->set(zmq::sockopt::ipv6, endpoint.find('[') != std::string::npos);
    if (endpoint.starts_with("tcp:"))
        socket_->set(zmq::sockopt::linger, 200);  // So that the last Cleanup leaves.
    socket_->set(zmq::sockopt::curve_server, true);
    socket_->set(zmq::sockopt::curve_secretkey, network_.secret_key_);
    if (zmq_bind(socket_->handle(), endpoint.c_str()) != 0) io::fail_system("cannot listen on " + endpoint);
}

Hub::~Hub() = default;

void Hub::send(const std::string& to, const wire::Batch& batch) {
    std::ignore = socket_->send(zmq::buffer(to), zmq::send_flags::sndmore | zmq::send_flags::dontwait);
    send_batch(*socket_, batch);
}

bool Hub::receive(std::string& from, wire::Batch& batch) {
    zmq::message_t sender;
    if (!socket_->recv(sender, zmq::recv_flags::dontwait)) return false;
    from = sender.to_string_view();
    // Links send one frame. Should there be more, the last one counts.
    while (socket_->get(zmq::sockopt::rcvmore) != 0) receive_batch(*socket_, batch);
    return true;
}

bool Hub::wait(int stop_fd, std::chrono::milliseconds timeout) {
    std::array<zmq_pollitem_t, 3> items{{{nullptr, stop_fd, ZMQ_POLLIN, 0},
                                         {gate_->handle(), 0, ZMQ_POLLIN, 0},
                                         {socket_->handle(), 0, ZMQ_POLLIN, 0}}};
    io::check(TEMP_FAILURE_RETRY(zmq_poll(items.data(), items.size(), timeout.count())), "zmq_poll");
    if (items[1].revents != 0) judge_key();
    return items[0].revents == 0;
}

// The ZeroMQ Authentication Protocol (RFC 27): frame 1 identifies the request and frame 6 is the peer's key.
void Hub::judge_key() {
    std::vector<zmq::message_t> request;
    if (!zmq::recv_multipart(*gate_, std::back_inserter(request), zmq::recv_flags::dontwait)) return;
    std::array<std::uint8_t, 32> ours{};
    zmq_z85_decode(ours.data(), network_.public_key_.c_str());
    const bool admitted = request.size() == 7 && request[6] == zmq::message_t(ours);
    const std::array<zmq::const_buffer, 6> reply{zmq::str_buffer("1.0"),
                                                 zmq::buffer(request[1].data(), request[1].size()),
                                                 admitted ? zmq::str_buffer("200") : zmq::str_buffer("400")};
    zmq::send_multipart(*gate_, reply);
}

}  // namespace pressfeed::control
