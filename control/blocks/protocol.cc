#include "control/blocks/protocol.h"

#include <endian.h>

#include <atomic>
#include <cstring>

#include "io/checksum.h"
#include "io/error.h"
#include "io/net/socket.h"
#include "io/thread/threads.h"

namespace pressfeed::control {
namespace {

constexpr std::size_t kMaxConnections = 1024;
constexpr std::size_t kIdBytes = 16;

struct Header {
    enum class Command : std::uint8_t { get = 1, response = 3 };

    std::uint8_t version = 1;
    Command command = Command::get;
    std::uint16_t status = 0;
    std::uint16_t options = 0;
    std::uint16_t parts = 0;
    bool operator==(const Header&) const = default;
};

#pragma pack(push, 4)
struct Get {
    Header header{.parts = htobe16(1)};
    std::uint32_t length = htobe32(kIdBytes + 8);
    std::array<char, kIdBytes> id{};
    std::uint64_t number = 0;
};

#pragma pack(pop)

struct Response {
    Header header{.command = Header::Command::response, .parts = htobe16(2)};
    std::uint32_t checksum_length = htobe32(8);
    std::uint32_t length = 0;
    std::uint64_t checksum = 0;
};
static_assert(sizeof(Get) == 36 && sizeof(Response) == 24);

template <typename T>
io::Bytes bytes_of(T& value) {
    return {reinterpret_cast<std::uint8_t*>(&value), sizeof value};
}

void receive_block(io::Stream& stream, const wire::Input& input, std::uint64_t number, io::Bytes out) {
    Response response;
    stream.receive(bytes_of(response), {});
    const std::uint32_t length = be32toh(response.length);
    if (response.header.status != 0 && length < 1024) {
        std::string reason(length, '\0');
        stream.receive({reinterpret_cast<std::uint8_t*>(reason.data()), length}, {});
        throw std::runtime_error(reason);
    }
    if (response.header != Response().header || length != out.size()) io::fail("its answer is malformed");
    stream.receive(out, {});
    if (io::checksum(out) !=
        (input.live() ? be64toh(response.checksum) : input.blocks(static_cast<int>(number))))
        io::fail("a block is damaged, or the file has changed");
}

}  // namespace

BlockServer::BlockServer(const std::string& host, Find find)
    : find_(std::move(find)), listener_(io::listen_tcp(host)), thread_([this] { accept(); }) {}

std::string BlockServer::address() const { return io::local_address(listener_); }

void BlockServer::accept() {
    struct Connection {
        ~Connection() { io::hang_up(socket); }

        io::Descriptor socket;
        std::atomic<bool> ended = false;
        std::jthread thread;
    };
    io::name_thread("blocks");
    std::list<Connection> connections;
    while (io::wait_readable({stop_.fd(), listener_.get()}) != stop_.fd()) {
        connections.remove_if([](const Connection& connection) { return connection.ended.load(); });
        io::Descriptor socket = io::accept_tcp(listener_);
        if (!socket || connections.size() == kMaxConnections) continue;
        Connection& connection = connections.emplace_back();
        connection.socket = std::move(socket);
        connection.thread = std::jthread([this, &connection] {
            try {
                answer(*io::make_socket_stream(connection.socket.get()));
            } catch (const std::exception&) {
                // The client has gone, or is none.
            }
            io::hang_up(connection.socket);
            connection.ended = true;
        });
    }
}

void BlockServer::answer(io::Stream& stream) const {
    while (true) {
        Get get;
        stream.receive(bytes_of(get), {});
        if (const Get expected; std::memcmp(&get, &expected, offsetof(Get, id)) != 0) return;
        Response response;
        Block block;
        try {
            block = find_(
                {bytes_of(get).begin() + offsetof(Get, id), bytes_of(get).begin() + offsetof(Get, number)},
                be64toh(get.number));
        } catch (const std::exception& error) {
            const std::string_view reason = std::string_view(error.what()).substr(0, 1000);
            block = std::make_shared<std::vector<std::uint8_t>>(reason.begin(), reason.end());
            response.header.status = htobe16(1);
        }
        response.length = htobe32(block->size());
        response.checksum = htobe64(io::checksum(*block));
        stream.send(std::array{io::Piece{bytes_of(response), nullptr}, io::Piece{*block, nullptr}});
    }
}

void BlockClient::get(const wire::Input& input, std::uint64_t first, io::Bytes out) {
    std::unique_lock lock(mutex_);
    if (abandoned_) io::fail("cancelled");
    const bool fresh = idle_.empty();
    if (fresh) idle_.push_back(io::tcp_socket_for(address_));
    busy_.splice(busy_.begin(), idle_, idle_.begin());
    const auto socket = busy_.begin();
    lock.unlock();
    try {
        if (fresh) io::connect_tcp(*socket, address_);
        const std::unique_ptr<io::Stream> stream = io::make_socket_stream(socket->get());
        std::vector<Get> gets(io::divide_up(out.size(), kBlockBytes));
        for (std::size_t i = 0; i < gets.size(); ++i) {
            input.id().copy(reinterpret_cast<char*>(&gets[i]) + offsetof(Get, id), kIdBytes);
            gets[i].number = htobe64(first + i);
        }
        stream->send(std::array{io::Piece{{bytes_of(gets[0]).data(), gets.size() * sizeof(Get)}, nullptr}});
        for (std::size_t i = 0; i < gets.size(); ++i)
            receive_block(*stream, input, first + i,
                          out.subspan(i * kBlockBytes, block_size(input, first + i)));
    } catch (const std::exception& error) {
        lock.lock();
        busy_.erase(socket);
        io::fail("cannot fetch it from {}: {}", address_, error.what());
    }
    lock.lock();
    idle_.splice(idle_.begin(), busy_, socket);
}

void BlockClient::abandon() {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    idle_.clear();
    for (const io::Descriptor& socket : busy_) io::hang_up(socket);
}

}  // namespace pressfeed::control
