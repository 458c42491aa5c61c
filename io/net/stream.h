#pragma once
#include <memory>
#include <span>

#include "io/memory/memory.h"

namespace pressfeed::io {

/// Bytes to send. If they lie in `owner`, the kernel may go on reading them after send() has returned, so
/// they must not change until the peer has them. A stream that can tell shares ownership until then.
struct Piece {
    ConstBytes bytes;
    std::shared_ptr<const Memory> owner;
};

/// Blocking transfers on a connected socket, for the thread that made the stream.
/// A closed or broken connection is an exception.
class Stream {
public:
    virtual ~Stream() = default;

    virtual void send(std::span<const Piece> pieces) = 0;
    /// Fills `first` and then `second`.
    virtual void receive(Bytes first, Bytes second) = 0;
    /// Waits for at least one byte, and returns how many it got.
    virtual std::size_t receive_some(Bytes out) = 0;

    /// True if the kernel has confirmed that it sends from our memory without copying it.
    [[nodiscard]] virtual bool sends_without_copy() const { return false; }
};

std::unique_ptr<Stream> make_socket_stream(int socket);
/// Throws where io_uring is missing or blocked.
std::unique_ptr<Stream> make_uring_stream(int socket);

}  // namespace pressfeed::io
