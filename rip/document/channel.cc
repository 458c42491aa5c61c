#include "rip/document/channel.h"

#include <sys/socket.h>
#include <unistd.h>

namespace pressfeed::rip::document {
namespace {

constexpr std::uint32_t kMaxMessageBytes = 256 << 20;

/// `move` takes a place in the bytes and how many are left, as send and recv do.
template <typename Move>
bool move_all(void* bytes, std::size_t size, Move move) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t moved = TEMP_FAILURE_RETRY(move(static_cast<char*>(bytes) + done, size - done));
        if (moved <= 0) return false;
        done += moved;
    }
    return true;
}

}  // namespace

bool send_message(const io::Descriptor& socket, const google::protobuf::MessageLite& message) {
    const auto size = static_cast<std::uint32_t>(message.ByteSizeLong());
    std::string bytes(reinterpret_cast<const char*>(&size), sizeof size);
    message.AppendToString(&bytes);
    return move_all(bytes.data(), bytes.size(),
                    [&](char* at, std::size_t left) { return send(socket.get(), at, left, MSG_NOSIGNAL); });
}

bool receive_message(const io::Descriptor& socket, google::protobuf::MessageLite& message) {
    const auto receive = [&](char* at, std::size_t left) { return recv(socket.get(), at, left, 0); };
    std::uint32_t size = 0;
    if (!move_all(&size, sizeof size, receive) || size > kMaxMessageBytes) return false;
    std::string bytes(size, '\0');
    return move_all(bytes.data(), size, receive) && message.ParseFromString(bytes);
}

}  // namespace pressfeed::rip::document
