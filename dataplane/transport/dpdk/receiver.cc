#include <algorithm>
#include <mutex>

#include "dataplane/transport/datagram/puller.h"
#include "dataplane/transport/dpdk/endpoint.h"

namespace pressfeed::dataplane::dpdk {
namespace {

using datagram::Puller;

constexpr std::size_t kDefaultWindowBytes = 2 << 20;

/// Polls only while pulls are open.
class DpdkReceiver final : public Receiver {
public:
    explicit DpdkReceiver(const TransportOptions& options)
        : endpoint_(options, Endpoint::Role::receiver),
          puller_(options.window > 0 ? options.window : kDefaultWindowBytes) {
        endpoint_.start([this] { return turn(); });
    }
    DpdkReceiver(const DpdkReceiver&) = delete;
    DpdkReceiver& operator=(const DpdkReceiver&) = delete;
    ~DpdkReceiver() override { endpoint_.stop(); }

    void pull(const std::string& address, Pull pull) override {
        {
            const std::lock_guard lock(mutex_);
            const std::size_t sender = std::ranges::find(addresses_, address) - addresses_.begin();
            if (sender == addresses_.size()) addresses_.push_back(address);
            new_pulls_.emplace_back(sender, std::move(pull));
        }
        endpoint_.wake();
    }

    [[nodiscard]] const io::Placement& placement() const override { return endpoint_.placement(); }

    [[nodiscard]] TransportStats stats() const override {
        const std::lock_guard lock(mutex_);
        return stats_;
    }

private:
    struct Peer {
        std::size_t sender;  // Its place in addresses_.
        Port* port;
        datagram::Station station;  // The MAC address is zero until ARP has given it.
    };

    Endpoint::Turn turn() {
        take_new_pulls();
        const Clock::time_point now = Clock::now();
        bool heard = false;
        for (Port* port : ports_) {
            heard |= endpoint_.receive(*port, [&](const datagram::Incoming& incoming) {
                if (incoming.kind == datagram::Incoming::Kind::datagram)
                    return puller_.receive(now, incoming.payload);
                for (Peer& peer : peers_) {
                    if (peer.port == port && peer.station.ip == incoming.from.ip)
                        peer.station = incoming.from;
                }
            });
        }
        puller_.poll(now, requests_);
        for (const Puller::Request& request : requests_) send(request);
        requests_.clear();
        if (heard) return Endpoint::Turn::worked;
        return puller_.idle() ? Endpoint::Turn::idle : Endpoint::Turn::waiting;
    }

    void take_new_pulls() {
        {
            const std::lock_guard lock(mutex_);
            taken_.swap(new_pulls_);
            stats_ = puller_.stats();
            stats_.dropped_packets += endpoint_.dropped;
        }
        for (auto& [sender, pull] : taken_) {
            try {
                const Puller::PeerId peer = peer_for(sender);
                puller_.add(peer, std::move(pull));
            } catch (const std::exception& error) {
                pull.observer->pulled(pull.ticket, error.what());
            }
        }
        taken_.clear();
    }

    Puller::PeerId peer_for(std::size_t sender) {
        const auto known = std::ranges::find(peers_, sender, &Peer::sender);
        if (known != peers_.end()) return known - peers_.begin();
        std::unique_lock lock(mutex_);
        const Address address = Address::parse(addresses_[sender]);
        lock.unlock();

        Port& port = endpoint_.port_to(address);
        peers_.push_back({sender, &port, {{}, datagram::parse_ip(address.ip)}});
        if (std::ranges::count(ports_, &port) == 0) ports_.push_back(&port);
        const std::uint16_t chunk_bytes = address.chunk_bytes(endpoint_.address().mtu);
        puller_.narrow_window((port.receive_capacity - Port::kBurst) * chunk_bytes);
        return puller_.add_peer(chunk_bytes);
    }

    // A request that cannot leave is as good as lost, and the puller probes until it is answered. A sender
    // that is silent may have come back with another MAC address, so that is asked for again too.
    void send(const Puller::Request& request) {
        const Peer& peer = peers_[request.peer];
        const bool known = peer.station.mac != datagram::Mac{};
        if (request.to_silent_peer || (!known && request.header.count == 1))
            endpoint_.send_arp(*peer.port, {{}, peer.station.ip});
        if (!known) return;
        OutgoingFrame frame{};
        endpoint_.write_head(*peer.port, peer.station, request.header, frame);
        peer.port->send({&frame, 1});
    }

    Endpoint endpoint_;

    mutable std::mutex mutex_;
    std::vector<std::string> addresses_;
    std::vector<std::pair<std::size_t, Pull>> new_pulls_;  // With the place of its sender's address.
    TransportStats stats_;

    // The rest belongs to the polling thread.
    Puller puller_;
    std::vector<std::pair<std::size_t, Pull>> taken_;
    std::vector<Peer> peers_;  // In the puller's order.
    std::vector<Port*> ports_;
    std::vector<Puller::Request> requests_;
};

}  // namespace

std::unique_ptr<Receiver> make_receiver(const TransportOptions& options) {
    return std::make_unique<DpdkReceiver>(options);
}

}  // namespace pressfeed::dataplane::dpdk
