#include "control/protocol/link.h"

#include <sodium.h>
#include <sys/epoll.h>

#include <algorithm>
#include <sstream>
#include <zmq_addon.hpp>

#include "io/error.h"
#include "io/net/interfaces.h"
#include "io/random.h"

namespace pressfeed::control {
namespace {

constexpr std::size_t kKeyChars = 40;
constexpr std::int64_t kMaxFrameBytes = 256 << 20;
// ZeroMQ drops what is over this, which the sequence numbers then show.
constexpr int kMaxQueuedFrames = 100'000;

std::unique_ptr<zmq::socket_t> make_socket(zmq::context_t& context, zmq::socket_type type) {
    auto socket = std::make_unique<zmq::socket_t>(context, type);
    socket->set(zmq::sockopt::linger, 0);
    socket->set(zmq::sockopt::sndhwm, kMaxQueuedFrames);
    socket->set(zmq::sockopt::maxmsgsize, kMaxFrameBytes);
    // A connection that has gone dead is made again, where TCP alone would take minutes.
    socket->set(zmq::sockopt::heartbeat_ivl, 1000);
    socket->set(zmq::sockopt::heartbeat_timeout, 10'000);
    socket->set(zmq::sockopt::connect_timeout, 1000);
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

std::string Network::secret_for(const std::string& purpose) const {
    const auto bytes = [](const std::string& text) {
        return reinterpret_cast<const unsigned char*>(text.data());
    };
    std::string secret(32, '\0');
    crypto_generichash(reinterpret_cast<unsigned char*>(secret.data()), secret.size(), bytes(purpose),
                       purpose.size(), bytes(secret_key_), secret_key_.size());
    return secret;
}

std::string host_of(const std::string& endpoints) {
    constexpr std::string_view kScheme = "tcp://";
    return endpoints.starts_with(kScheme)
               ? io::host_in(endpoints.substr(0, endpoints.find(',')).substr(kScheme.size()))
               : "127.0.0.1";
}

std::uint64_t new_job_id() { return (io::random_number() | 16) & ~std::uint64_t{15}; }

Link::Link(Network network, const std::string& endpoints, const std::string& name)
    : network_(std::move(network)), sockets_(epoll_create1(EPOLL_CLOEXEC), "epoll_create1") {
    const std::string identity = fmt::format("{}#{:x}", name, io::random_number());
    std::istringstream list(endpoints);
    for (std::string endpoint; std::getline(list, endpoint, ',');) {
        zmq::socket_t& socket =
            *peers_.emplace_back(Peer{make_socket(*network_.context_, zmq::socket_type::dealer)}).socket;
        socket.set(zmq::sockopt::routing_id, identity);
        if (endpoint != kInProcess) {
            socket.set(zmq::sockopt::ipv6, endpoint.find('[') != std::string::npos);
            socket.set(zmq::sockopt::curve_serverkey, network_.public_key_);
            socket.set(zmq::sockopt::curve_publickey, network_.public_key_);
            socket.set(zmq::sockopt::curve_secretkey, network_.secret_key_);
        }
        if (zmq_connect(socket.handle(), endpoint.c_str()) != 0)
            io::fail_system("cannot connect to " + endpoint);
        epoll_event readable{EPOLLIN, {}};
        io::check(epoll_ctl(sockets_.get(), EPOLL_CTL_ADD, socket.get(zmq::sockopt::fd), &readable),
                  "epoll_ctl");
    }
}

Link::~Link() = default;

void Link::send(wire::Message message, bool to_all) {
    wire::Batch batch;
    *batch.add_messages() = std::move(message);
    const std::lock_guard lock(mutex_);
    for (Peer& peer : peers_) {
        if (to_all || leader_ == nullptr || leader_ == &peer) send_to(peer, batch);
    }
}

std::chrono::steady_clock::duration Link::silence() {
    const std::lock_guard lock(mutex_);
    return std::chrono::steady_clock::now() - heard_;
}

void Link::send_to(Peer& peer, wire::Batch& batch) {
    batch.set_sequence(++peer.sent);
    send_batch(*peer.socket, batch);
    // ZMQ_FD is edge-triggered, and any call on the socket may have taken the edge from the receiver.
    if ((peer.socket->get(zmq::sockopt::events) & ZMQ_POLLIN) != 0) arrived_.ring();
}

bool Link::take(wire::Batch& batch) {
    // By then a deposed leader has found out, and a scheduler whose clock was set back gets its turn.
    constexpr std::chrono::seconds kLoyalty{10};
    for (Peer& peer : peers_) {
        while (receive_batch(*peer.socket, batch)) {
            const auto now = std::chrono::steady_clock::now();
            const bool in_order = std::exchange(peer.received, batch.sequence()) + 1 == batch.sequence();
            if (batch.epoch() < epoch_ && now - heard_ < kLoyalty) continue;
            const bool new_leader = std::exchange(epoch_, batch.epoch()) != batch.epoch();
            leader_ = &peer;
            heard_ = now;
            if (!in_order && !(new_leader && batch.sequence() == 1)) {
                wire::Batch notice;
                notice.add_messages()->mutable_reconnected();
                send_to(peer, notice);
            }
            return true;
        }
    }
    return false;
}

bool Link::receive(wire::Batch& batch, int wake_fd, std::chrono::milliseconds timeout) {
    while (true) {
        {
            const std::lock_guard lock(mutex_);
            if (take(batch)) return true;
        }
        const int ready = io::wait_readable({wake_fd, arrived_.fd(), sockets_.get()}, timeout);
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
    socket_->set(zmq::sockopt::router_mandatory, true);
    socket_->set(zmq::sockopt::router_handover, true);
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

bool Hub::send(const std::string& to, wire::Batch& batch) {
    batch.set_sequence(++peers_[to].sent);
    if (zmq_send(socket_->handle(), to.data(), to.size(), ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0)
        return errno != EHOSTUNREACH;
    send_batch(*socket_, batch);
    return true;
}

void Hub::sweep() {
    std::erase_if(peers_, [](auto& entry) { return !entry.second.heard; });
    for (auto& [name, peer] : peers_) peer.heard = false;
}

bool Hub::receive(std::string& from, wire::Batch& batch) {
    zmq::message_t sender;
    if (!socket_->recv(sender, zmq::recv_flags::dontwait)) return false;
    from = sender.to_string_view();
    // Links send one frame. Should there be more, the last one counts.
    while (socket_->get(zmq::sockopt::rcvmore) != 0) receive_batch(*socket_, batch);
    Peer& peer = peers_[from];
    peer.heard = true;
    if (std::exchange(peer.received, batch.sequence()) + 1 == batch.sequence()) return true;
    batch.add_messages()->mutable_reconnected();
    std::rotate(batch.mutable_messages()->pointer_begin(), batch.mutable_messages()->pointer_end() - 1,
                batch.mutable_messages()->pointer_end());
    return true;
}

bool Hub::wait(int stop_fd, std::chrono::milliseconds timeout, const io::Doorbell* bell) {
    std::array<zmq_pollitem_t, 4> items{{{nullptr, stop_fd, ZMQ_POLLIN, 0},
                                         {gate_->handle(), 0, ZMQ_POLLIN, 0},
                                         {socket_->handle(), 0, ZMQ_POLLIN, 0},
                                         {nullptr, bell == nullptr ? -1 : bell->fd(), ZMQ_POLLIN, 0}}};
    io::check(TEMP_FAILURE_RETRY(zmq_poll(items.data(), bell == nullptr ? 3 : 4, timeout.count())),
              "zmq_poll");
    if (items[1].revents != 0) judge_key();
    if (bell != nullptr && items[3].revents != 0) bell->clear();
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
