#include "io/net/local_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "io/error.h"

namespace pressfeed::io {
namespace {

/// Makes a socket and calls bind or connect on it. Empty if that fails.
Descriptor attach(const std::string& name, int (*call)(int, const sockaddr*, socklen_t)) {
    sockaddr_un address{AF_UNIX, {}};
    if (name.size() >= sizeof address.sun_path) fail("the name '{}' is too long", name);
    name.copy(&address.sun_path[1], name.size());
    Descriptor made(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                    "cannot make a socket");
    const socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + name.size();
    return call(made.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0 ? std::move(made)
                                                                                    : Descriptor();
}

Descriptor if_same_user(Descriptor socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    const bool same =
        getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
    return same ? std::move(socket) : Descriptor();
}

/// One byte, with room for a descriptor.
struct Envelope {
    char byte = 0;
    iovec data{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
};

}  // namespace

Descriptor listen_local(const std::string& name) {
    Descriptor listener = attach(name, bind);
    if (listener) check(listen(listener.get(), 4), "listen");
    return listener;
}

Descriptor accept_local(const Descriptor& listener) {
    return if_same_user({accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"});
}

Descriptor connect_local(const std::string& name) { return if_same_user(attach(name, connect)); }

bool send_descriptor(const Descriptor& socket, int fd) {
    Envelope envelope;
    cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof fd);
    std::memcpy(CMSG_DATA(header), &fd, sizeof fd);
    return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &envelope.message, MSG_NOSIGNAL)) == 1;
}

Descriptor receive_descriptor(const Descriptor& socket) {
    Envelope envelope;
    if (TEMP_FAILURE_RETRY(recvmsg(socket.get(), &envelope.message, MSG_CMSG_CLOEXEC)) != 1) return {};
    const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
    if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return {};
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return {fd, "recvmsg"};
}

}  // namespace pressfeed::io
