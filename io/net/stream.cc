#include "io/net/stream.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "io/error.h"

namespace pressfeed::io {
namespace {

class SocketStream final : public Stream {
public:
    explicit SocketStream(int socket) : socket_(socket) {}

    void send(std::span<const Piece> pieces) override {
        for (const Piece& piece : pieces) {
            const bool more = &piece != &pieces.back();
            for (ConstBytes rest = piece.bytes; !rest.empty();) {
                rest = rest.subspan(piece.owner && open_pipe() ? splice_some(rest, more)
                                                               : copy_some(rest, more));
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
    [[nodiscard]] std::size_t copy_some(ConstBytes bytes, bool more) const {
        return check(TEMP_FAILURE_RETRY(
                         ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL | (more ? MSG_MORE : 0))),
                     "cannot send");
    }

    // Passes references to our pages through a pipe, so this side copies nothing and locks no memory.
    [[nodiscard]] std::size_t splice_some(ConstBytes bytes, bool more) const {
        const iovec range{const_cast<std::uint8_t*>(bytes.data()), bytes.size()};
        const std::size_t piped =
            check(TEMP_FAILURE_RETRY(vmsplice(pipe_in_.get(), &range, 1, 0)), "cannot send");
        const unsigned flags = more || piped < bytes.size() ? SPLICE_F_MORE : 0;
        for (std::size_t left = piped; left > 0;) {
            left -= check(TEMP_FAILURE_RETRY(splice(pipe_out_.get(), nullptr, socket_, nullptr, left, flags)),
                          "cannot send");
        }
        return piped;
    }

    /// False if vmsplice is forbidden here, as it is in some containers.
    bool open_pipe() {
        if (pipe_in_) return may_splice_;
        std::array<int, 2> ends{};
        check(pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
        pipe_out_ = Descriptor(ends[0], "pipe");
        pipe_in_ = Descriptor(ends[1], "pipe");
        fcntl(ends[1], F_SETPIPE_SZ, 1 << 20);  // The most that an ordinary user gets.
        // splice has no MSG_NOSIGNAL.
        sigset_t broken_pipe;
        sigemptyset(&broken_pipe);
        sigaddset(&broken_pipe, SIGPIPE);
        pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
        return may_splice_ = vmsplice(ends[1], nullptr, 0, 0) == 0;
    }

    [[nodiscard]] std::size_t receive_with(Bytes out, int flags) const {
        const ssize_t got = TEMP_FAILURE_RETRY(recv(socket_, out.data(), out.size(), flags));
        if (check(got, "cannot receive") == 0) fail("the connection was closed");
        return got;
    }

    int socket_;
    Descriptor pipe_in_;
    Descriptor pipe_out_;
    bool may_splice_ = false;
};

}  // namespace

std::unique_ptr<Stream> make_socket_stream(int socket) { return std::make_unique<SocketStream>(socket); }

}  // namespace pressfeed::io
