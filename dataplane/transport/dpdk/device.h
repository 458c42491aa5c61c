#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dataplane/transport/datagram/framing.h"
#include "io/memory/memory.h"

namespace pressfeed::dataplane::dpdk {

// All that the rest of the program knows of DPDK. The code behind it is a module that is loaded on first
// use, because DPDK's libraries take long to load and need more than the baseline instruction set.

struct OutgoingFrame {
    std::array<std::uint8_t, 80> head;  // Ethernet onwards.
    std::size_t head_bytes;
    io::ConstBytes body;
    const std::shared_ptr<const io::Memory>* owner;  // Of the body.
};

/// One queue pair of an Ethernet device, for the polling thread.
class Port {
public:
    static constexpr std::size_t kBurst = 32;

    virtual ~Port() = default;
    /// A memif client can start only once its server is there, so try until this is true.
    virtual bool start() = 0;
    /// Memory that this port can send from without a copy, or null if there is none. For any thread.
    [[nodiscard]] virtual std::shared_ptr<io::Memory> allocate(std::size_t bytes) const = 0;

    /// At most kBurst frames, valid until the next call.
    virtual std::span<const io::ConstBytes> receive() = 0;
    /// Takes at most kBurst frames, fills in their checksums, and returns how many it had room for.
    virtual std::size_t send(std::span<const OutgoingFrame> frames) = 0;
    /// Gives back what finished sends still hold.
    virtual void reclaim() = 0;

    datagram::Mac mac{};
    std::size_t receive_capacity = 0;  // In frames.
    std::optional<int> numa_node;
    bool sends_without_copy = false;  // Whether the last body left from where it lay.
};

/// DPDK's environment. A process can start it only once.
class Device {
public:
    virtual ~Device() = default;
    /// Adds a virtual device or, if `vdev` is empty, takes the one port that the EAL arguments gave.
    /// The port lasts as long as the device.
    virtual Port& open(const std::string& vdev, std::size_t mtu) = 0;
    /// From now on DPDK's own service thread calls `poll` whenever `fd` is readable. `poll` should return
    /// within milliseconds. Polling there keeps a driver from tearing a link down in the middle of a burst,
    /// as memif would when its peer exits.
    virtual void serve(int fd, std::function<void()> poll) = 0;
    /// Waits for `poll` to return. It is not called again.
    virtual void stop() = 0;
};

using StartDevice = Device*(const std::vector<std::string>& eal_arguments);

/// Loads the module. Throws if it or DPDK is missing.
StartDevice* load_module();

}  // namespace pressfeed::dataplane::dpdk
