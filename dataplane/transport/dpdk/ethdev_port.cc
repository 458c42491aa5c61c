#include "dataplane/transport/dpdk/ethdev_port.h"

#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_ip.h>
#include <rte_udp.h>

#include <bit>
#include <cstring>

#include "dataplane/transport/dpdk/lent_buffers.h"
#include "io/error.h"

namespace pressfeed::dataplane::dpdk {
namespace {

constexpr std::uint64_t kChecksumOffloads = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM;

class EthdevPort final : public Port {
public:
    EthdevPort(std::uint16_t id, std::size_t mtu) : id_(id) {
        require(rte_eth_dev_info_get(id, &info_), "describe");
        const std::string_view driver = info_.driver_name;
        software_ = driver == "net_memif" || driver == "net_af_packet";
        if (const int node = rte_eth_dev_socket_id(id); node >= 0 && !software_) numa_node = node;
        configure(mtu);
        make_queues(mtu, driver);
        const int result = rte_eth_dev_start(id);
        started_ = result == 0;
        if (driver != "net_memif") require(result, "start");
        rte_eth_macaddr_get(id, reinterpret_cast<rte_ether_addr*>(mac.data()));
        // A body needs a segment of its own. A card also needs it to be contiguous, which takes an IOMMU.
        driver_copies_ = driver == "net_af_packet";
        lends_ = (offloads_ & RTE_ETH_TX_OFFLOAD_MULTI_SEGS) != 0 &&
                 (software_ || rte_eal_iova_mode() == RTE_IOVA_VA);
    }
    EthdevPort(const EthdevPort&) = delete;
    EthdevPort& operator=(const EthdevPort&) = delete;
    // A card must stop reading our memory, and af_xdp must take its program off the interface. The software
    // drivers need nothing, and memif's stop would race with its peer's.
    ~EthdevPort() override {
        if (software_) return;
        rte_eth_dev_stop(id_);
        rte_eth_dev_close(id_);
    }

    bool start() override { return started_ = started_ || rte_eth_dev_start(id_) == 0; }

    [[nodiscard]] std::shared_ptr<io::Memory> allocate(std::size_t bytes) const override {
        return lends_ ? LentBuffers::allocate(bytes, numa_node.value_or(SOCKET_ID_ANY)) : nullptr;
    }

    std::span<const io::ConstBytes> receive() override {
        rte_pktmbuf_free_bulk(received_.data(), received_count_);
        received_count_ = rte_eth_rx_burst(id_, 0, received_.data(), kBurst);
        for (std::size_t i = 0; i < received_count_; ++i) {
            const rte_mbuf* packet = received_[i];
            const bool damaged =
                (packet->ol_flags & RTE_MBUF_F_RX_IP_CKSUM_MASK) == RTE_MBUF_F_RX_IP_CKSUM_BAD ||
                (packet->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_MASK) == RTE_MBUF_F_RX_L4_CKSUM_BAD;
            frames_[i] = {rte_pktmbuf_mtod(packet, const std::uint8_t*), damaged ? 0U : packet->data_len};
            rte_prefetch0(frames_[i].data());
        }
        return {frames_.data(), received_count_};
    }

    std::size_t send(std::span<const OutgoingFrame> frames) override {
        std::array<rte_mbuf*, kBurst> packets{};
        if (frames.empty() || rte_pktmbuf_alloc_bulk(pool_, packets.data(), frames.size()) != 0) return 0;
        for (std::size_t i = 0; i < frames.size(); ++i) fill(*packets[i], frames[i]);
        const std::uint16_t ready = rte_eth_tx_prepare(id_, 0, packets.data(), frames.size());
        const std::uint16_t sent = rte_eth_tx_burst(id_, 0, packets.data(), ready);
        rte_pktmbuf_free_bulk(packets.data() + sent, frames.size() - sent);
        return sent;
    }

    void reclaim() override {
        // Drivers without the first call give buffers back when asked to send, even nothing.
        if (rte_eth_tx_done_cleanup(id_, 0, 0) < 0) rte_eth_tx_burst(id_, 0, received_.data(), 0);
    }

private:
    void require(int result, const char* action) const {
        if (result < 0) io::fail("DPDK cannot {} port {}: {}", action, port_name(), rte_strerror(-result));
    }

    [[nodiscard]] std::string port_name() const {
        std::array<char, RTE_ETH_NAME_MAX_LEN> name{};
        rte_eth_dev_get_name_by_port(id_, name.data());
        return name.data();
    }

    // The software drivers claim a limit of 1500, and carry whatever their own buffers hold.
    void configure(std::size_t mtu) {
        if (!software_ && mtu > info_.max_mtu)
            io::fail("port {} has an MTU of at most {}", port_name(), info_.max_mtu);
        rte_eth_conf conf{};
        conf.rxmode.mtu = software_ ? RTE_ETHER_MTU : mtu;
        conf.rxmode.offloads =
            info_.rx_offload_capa & (RTE_ETH_RX_OFFLOAD_IPV4_CKSUM | RTE_ETH_RX_OFFLOAD_UDP_CKSUM);
        offloads_ = info_.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
        if ((info_.tx_offload_capa & kChecksumOffloads) == kChecksumOffloads) offloads_ |= kChecksumOffloads;
        conf.txmode.offloads = offloads_;
        require(rte_eth_dev_configure(id_, 1, 1, &conf), "configure");
    }

    void make_queues(std::size_t mtu, std::string_view driver) {
        std::uint16_t rx = software_ ? 512 : 2048;  // af_packet's default; memif's rings are sized elsewhere.
        std::uint16_t tx = software_ ? 512 : 1024;
        if (!software_) require(rte_eth_dev_adjust_nb_rx_tx_desc(id_, &rx, &tx), "size the queues of");
        receive_capacity = rx;

        // A frame always fits one buffer. af_packet wants room for its own frames, which are a power of two.
        std::size_t room = std::max<std::size_t>(io::round_up(mtu + 64, 1024), RTE_MBUF_DEFAULT_DATAROOM);
        if (driver == "net_af_packet") room = std::bit_ceil(room);
        constexpr unsigned kCache = 128;
        // af_xdp takes 2,048 buffers for its fill ring, whatever the size of the queue.
        const unsigned count = rx + tx + 4 * kCache + (driver == "net_af_xdp" ? 4096 : 0);
        const int node = numa_node.value_or(SOCKET_ID_ANY);
        pool_ = rte_pktmbuf_pool_create(fmt::format("pressfeed{}", id_).c_str(), count, kCache, 0,
                                        room + RTE_PKTMBUF_HEADROOM, node);
        require(pool_ == nullptr ? -rte_errno : 0, "get buffers for");
        require(rte_eth_rx_queue_setup(id_, 0, rx, node, nullptr, pool_), "make a receive queue on");
        require(rte_eth_tx_queue_setup(id_, 0, tx, node, nullptr), "make a send queue on");
    }

    void fill(rte_mbuf& packet, const OutgoingFrame& frame) {
        auto* start = reinterpret_cast<std::uint8_t*>(rte_pktmbuf_append(&packet, frame.head_bytes));
        std::memcpy(start, frame.head.data(), frame.head_bytes);
        if (reinterpret_cast<rte_ether_hdr*>(start)->ether_type == RTE_BE16(RTE_ETHER_TYPE_IPV4))
            add_checksums(packet);
        if (frame.body.empty()) return;
        rte_mbuf* body = lends_ ? lent_.lend(pool_, *frame.owner, frame.body) : nullptr;
        sends_without_copy = body != nullptr && !driver_copies_;
        if (body != nullptr) {
            rte_pktmbuf_chain(&packet, body);
        } else {
            std::memcpy(rte_pktmbuf_append(&packet, frame.body.size()), frame.body.data(), frame.body.size());
        }
    }

    // Without offload the UDP checksum stays zero, which means none: the band's own covers the payload.
    void add_checksums(rte_mbuf& packet) const {
        auto* ip = rte_pktmbuf_mtod_offset(&packet, rte_ipv4_hdr*, sizeof(rte_ether_hdr));
        if ((offloads_ & kChecksumOffloads) == 0) {
            ip->hdr_checksum = rte_ipv4_cksum(ip);
            return;
        }
        packet.l2_len = sizeof(rte_ether_hdr);
        packet.l3_len = sizeof(rte_ipv4_hdr);
        packet.ol_flags |= RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_UDP_CKSUM;
        reinterpret_cast<rte_udp_hdr*>(ip + 1)->dgram_cksum = rte_ipv4_phdr_cksum(ip, packet.ol_flags);
    }

    std::uint16_t id_;
    rte_eth_dev_info info_{};
    bool software_ = false;  // The driver reaches frames by their virtual addresses.
    std::uint64_t offloads_ = 0;
    rte_mempool* pool_ = nullptr;
    bool started_ = false;
    bool lends_ = false;
    bool driver_copies_ = false;
    LentBuffers lent_;
    std::array<rte_mbuf*, kBurst> received_{};
    std::array<io::ConstBytes, kBurst> frames_;
    std::size_t received_count_ = 0;
};

}  // namespace

std::unique_ptr<Port> make_ethdev_port(std::uint16_t id, std::size_t mtu) {
    return std::make_unique<EthdevPort>(id, mtu);
}

}  // namespace pressfeed::dataplane::dpdk
