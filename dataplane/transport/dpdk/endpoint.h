#pragma once
#include <random>

#include "dataplane/transport/datagram/messages.h"
#include "dataplane/transport/dpdk/device.h"
#include "dataplane/transport/transport.h"

namespace pressfeed::dataplane::dpdk {

/// How a receiver finds a sender.
struct Address {
    std::string ip;
    std::size_t mtu = 0;
    std::string memif;  // The socket and its secret, as device arguments. Empty on a real link.

    static Address parse(const std::string& text);
    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::uint16_t chunk_bytes(std::size_t own_mtu) const;
};

/// What a sender and a receiver have in common: the device, this station, and the thread that polls.
/// Without EAL arguments the link is memif, on this host, with a port for each sender.
class Endpoint {
public:
    enum class Role { sender, receiver };
    enum class Turn { worked, waiting, idle };

    Endpoint(const TransportOptions& options, Role role);

    [[nodiscard]] const Address& address() const { return address_; }
    [[nodiscard]] const io::Placement& placement() const { return placement_; }
    /// The port of a sender, or of a receiver on a real link.
    [[nodiscard]] Port* own_port() const { return own_port_; }
    /// A receiver's way to a sender.
    Port& port_to(const Address& sender);

    /// Calls `turn` over and over on the polling thread, from wake() until it says that it is idle.
    void start(std::function<Turn()> turn);
    void wake() const { work_.ring(); }
    void stop() { device_->stop(); }

    /// Takes a burst of frames and answers ARP questions. `take` gets ARP answers and datagrams.
    template <typename Take>
    bool receive(Port& port, Take take) {
        const std::span<const ConstBytes> frames = port.receive();
        for (const ConstBytes frame : frames) {
            if (loss_ > 0 && std::bernoulli_distribution(loss_)(random_)) continue;
            const datagram::Incoming incoming = datagram::parse_frame(frame, ip_);
            switch (incoming.kind) {
                case datagram::Incoming::Kind::not_ours: break;
                case datagram::Incoming::Kind::malformed: ++dropped; break;
                case datagram::Incoming::Kind::arp_question: send_arp(port, incoming.from); break;
                default: take(incoming);
            }
        }
        return !frames.empty();
    }
    /// See write_arp.
    void send_arp(Port& port, const datagram::Station& to) const;
    void write_head(const Port& port, const datagram::Station& to, const datagram::Header& header,
                    OutgoingFrame& frame) const;

    std::atomic<std::uint64_t> dropped{0};

private:
    void poll(const std::function<Turn()>& turn);
    Port& open_memif(const std::string& arguments);

    Address address_;
    std::uint32_t ip_;
    double loss_;
    std::minstd_rand random_;
    io::Doorbell work_;
    std::unique_ptr<Device> device_;
    Port* own_port_ = nullptr;
    int memif_ports_ = 0;
    io::Placement placement_;
    bool settled_ = false;
};

std::unique_ptr<Sender> make_sender(const TransportOptions& options);
std::unique_ptr<Receiver> make_receiver(const TransportOptions& options);

}  // namespace pressfeed::dataplane::dpdk
