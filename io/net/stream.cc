#include "io/net/stream.h"

#include <sys/socket.h>
#include <unistd.h>

#include "io/error.h"

namespace pressfeed::io {
namespace {

class SocketStream final : public Stream {
public:
    explicit SocketStream(int socket) : socket_(socket) {}

    void send(std::span<const Piece> pieces) override {
        for (const Piece& piece : pieces) {
            const int flags = MSG_NOSIGNAL | (&piece == &pieces.back() ? 0 : MSG_MORE);
            for (ConstBytes rest = piece.bytes; !rest.empty();) {
                const ssize_t sent = TEMP_FAILURE_RETRY(::send(socket_, rest.data(), rest.size(), flags));
                rest = rest.subspan(check(sent, "cannot send"));
            }
        }
    }

    void receive(Bytes first, Bytes second) override {
        for (Bytes rest : {first, second}) {
            while (!rest.empty()) rest = rest.subspan(receive_with(rest, MSG_WAITALL));
        }
    }

    std::size_t receive_some(Bytes out) override { return receive_with(out, 0); }

private:
    [[nodiscard]] std::size_t receive_with(Bytes out, int flags) const {
        const ssize_t got = TEMP_FAILURE_RETRY(recv(socket_, out.data(), out.size(), flags));
        if (check(got, "cannot receive") == 0) fail("the connection was closed");
        return got;
    }

    int socket_;
};

}  // namespace

std::unique_ptr<Stream> make_socket_stream(int socket) { return std::make_unique<SocketStream>(socket); }

}  // namespace pressfeed::io
