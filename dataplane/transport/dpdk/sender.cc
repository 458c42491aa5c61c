#include "dataplane/transport/datagram/responder.h"
#include "dataplane/transport/dpdk/endpoint.h"

namespace pressfeed::dataplane::dpdk {
namespace {

/// Polls only while it has bands on offer, since nobody has anything to ask before that.
class DpdkSender final : public Sender {
public:
    explicit DpdkSender(const TransportOptions& options)
        : endpoint_(options, Endpoint::Role::sender),
          port_(*endpoint_.own_port()),
          outbox_(endpoint_.placement().node, {[this](std::size_t bytes) { return port_.allocate(bytes); },
                                               [this] { endpoint_.wake(); }}),
          responder_(outbox_, endpoint_.address().chunk_bytes(endpoint_.address().mtu)) {
        endpoint_.start([this] { return turn(); });
    }
    DpdkSender(const DpdkSender&) = delete;
    DpdkSender& operator=(const DpdkSender&) = delete;
    ~DpdkSender() override { endpoint_.stop(); }

    [[nodiscard]] std::string address() const override { return endpoint_.address().text(); }
    [[nodiscard]] const io::Placement& placement() const override { return endpoint_.placement(); }
    [[nodiscard]] std::uint64_t dropped_packets() const override { return endpoint_.dropped; }
    std::unique_ptr<Outlet> open(const std::string& /*ring_address*/, std::size_t band_bytes,
                                 std::size_t depth) override {
        return outbox_.open(band_bytes, depth);
    }

private:
    Endpoint::Turn turn() {
        if (!port_.start()) return outbox_.has_offers() ? Endpoint::Turn::waiting : Endpoint::Turn::idle;
        const bool heard = endpoint_.receive(port_, [this](const datagram::Incoming& incoming) {
            const bool request = incoming.kind == datagram::Incoming::Kind::datagram;
            if (request && !responder_.receive(incoming.from, incoming.payload)) ++endpoint_.dropped;
        });
        if (send_chunks() || heard) return Endpoint::Turn::worked;
        if (outbox_.has_offers()) return Endpoint::Turn::waiting;
        responder_.forget();
        port_.reclaim();
        return Endpoint::Turn::idle;
    }

    bool send_chunks() {
        const std::size_t count = responder_.peek(chunks_);
        for (std::size_t i = 0; i < count; ++i) {
            datagram::Responder::Chunk& chunk = chunks_[i];
            if (port_.sends_without_copy) chunk.header.kind = datagram::Header::Kind::uncopied_chunk;
            frames_[i].body = chunk.bytes;
            frames_[i].owner = chunk.owner;
            endpoint_.write_head(port_, chunk.to, chunk.header, frames_[i]);
        }
        const std::size_t sent = port_.send({frames_.data(), count});
        responder_.sent(sent);
        return sent > 0;
    }

    Endpoint endpoint_;
    Port& port_;
    Outbox outbox_;
    datagram::Responder responder_;
    std::array<datagram::Responder::Chunk, Port::kBurst> chunks_{};
    std::array<OutgoingFrame, Port::kBurst> frames_{};
};

}  // namespace

std::unique_ptr<Sender> make_sender(const TransportOptions& options) {
    return std::make_unique<DpdkSender>(options);
}

}  // namespace pressfeed::dataplane::dpdk
