#pragma once
#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "control/messages.pb.h"
#include "io/net/stream.h"

namespace pressfeed::control {

// Files and live streams reach producers alike: as numbered blocks that are asked for, over TCP. An input's
// id is what admits to it, and travels only on the control plane.
//
// A packet, big-endian: version (8 bits), command (8), status (16), options (16), a count of parts (16), a
// 32-bit length for each part, and the parts. A GET has one: the id and the block's number. Its RESPONSE has
// the block's checksum and the block or, if the status is not 0, a reason.

constexpr std::size_t kBlockBytes = 256 << 10;

inline std::uint64_t block_count(const wire::Input& input) {
    return io::divide_up(input.size(), kBlockBytes);
}
inline std::size_t block_size(const wire::Input& input, std::uint64_t number) {
    return std::min<std::uint64_t>(kBlockBytes, input.size() - number * kBlockBytes);
}

using Block = std::shared_ptr<const std::vector<std::uint8_t>>;

/// Answers GETs, on a thread for each connection.
class BlockServer {
public:
    /// It may wait, and throws if there is no such block.
    using Find = std::function<Block(const std::string& id, std::uint64_t number)>;

    BlockServer(const std::string& host, Find find);
    BlockServer(const BlockServer&) = delete;
    BlockServer& operator=(const BlockServer&) = delete;
    ~BlockServer() { stop_.ring(); }

    [[nodiscard]] std::string address() const;

private:
    void accept();
    void answer(io::Stream& stream) const;

    Find find_;
    io::Descriptor listener_;
    io::Doorbell stop_;
    std::jthread thread_;
};

/// Asks one server for blocks. Threads that ask at once each get a connection.
class BlockClient {
public:
    explicit BlockClient(std::string address) : address_(std::move(address)) {}

    /// Fills `out` with the blocks from `first` on, each checked. Throws if they cannot be had.
    void get(const wire::Input& input, std::uint64_t first, io::Bytes out);
    /// Closes its connections, and makes calls that wait, and all later ones, throw.
    void abandon();
    [[nodiscard]] bool abandoned() const { return abandoned_; }

private:
    std::string address_;
    std::mutex mutex_;
    std::list<io::Descriptor> idle_;
    std::list<io::Descriptor> busy_;
    std::atomic<bool> abandoned_ = false;
};

}  // namespace pressfeed::control
