#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "io/error.h"
#include "io/net/stream.h"
#include "io/uring/uring.h"

namespace pressfeed::io {
namespace {

// From Linux 6.2, and missing from liburing 2.3's headers.
constexpr unsigned kReportUsage = 1U << 3;
constexpr unsigned kWasCopied = 1U << 31;

constexpr unsigned kMaxBatch = 32;
constexpr unsigned kMaxRegistered = 16;

/// A completion's tag is its operation's place in the batch, and in the upper half its buffer's.
class UringStream final : public Stream {
public:
    explicit UringStream(int socket)
        : socket_(socket),
          try_zero_copy_(io_uring_register_buffers_sparse(ring_.get(), kMaxRegistered) == 0) {}

    // The sends are linked, which keeps them in order; one that falls short cancels those after it.
    void send(std::span<const Piece> pieces) override {
        const auto registered = [this](const Piece& piece) {
            return !piece.owner || index_of(piece.owner) < kMaxRegistered;
        };
        // io_uring would hand a splice to another thread, so that way is the plain stream's.
        if (!try_zero_copy_ || !std::ranges::all_of(pieces, registered)) {
            confirmed_zero_copy_ = false;
            return plain_->send(pieces);
        }
        std::size_t sent = 0;  // Of the first piece.
        while (!pieces.empty()) {
            const std::size_t count = std::min<std::size_t>(pieces.size(), kMaxBatch);
            const bool tried_zero_copy = try_zero_copy_;
            for (std::size_t i = 0; i < count; ++i)
                queue_send(pieces[i], i == 0 ? sent : 0, i, i + 1 < count);
            run(count);
            for (std::size_t i = 0; i < count; ++i, sent = 0, pieces = pieces.subspan(1)) {
                const int result = results_[i];
                if (tried_zero_copy && refuses_zero_copy(-result)) {
                    try_zero_copy_ = false;
                    break;
                }
                if (result < 0) fail_system("cannot send", -result);
                sent += result;
                if (sent < pieces.front().bytes.size()) break;
            }
        }
    }

    void receive(Bytes first, Bytes second) override {
        while (!first.empty() || !second.empty()) {
            const std::size_t got = receive_with(first, second, MSG_WAITALL);
            const std::size_t in_first = std::min(got, first.size());
            first = first.subspan(in_first);
            second = second.subspan(got - in_first);
        }
    }

    std::size_t receive_some(Bytes out) override { return receive_with(out, {}, 0); }

    [[nodiscard]] bool sends_without_copy() const override { return confirmed_zero_copy_; }

private:
    struct Registered {
        std::weak_ptr<const Memory> memory;
        std::shared_ptr<const Memory> in_flight;  // Held until every notification has come.
        int notifications_due = 0;
        bool pinned = false;
    };

    static bool refuses_zero_copy(int error) {
        return error == EINVAL || error == EOPNOTSUPP || error == ENOMEM || error == ENOBUFS;
    }

    void queue_send(const Piece& piece, std::size_t skipped, std::uint64_t place, bool more) {
        const ConstBytes bytes = piece.bytes.subspan(skipped);
        const int flags = MSG_NOSIGNAL | MSG_WAITALL | (more ? MSG_MORE : 0);
        const std::uint64_t buffer = try_zero_copy_ && piece.owner ? index_of(piece.owner) : kMaxRegistered;
        io_uring_sqe* entry = ring_.next_entry();
        if (buffer < kMaxRegistered) {
            io_uring_prep_send_zc_fixed(entry, socket_, bytes.data(), bytes.size(), flags, kReportUsage,
                                        buffer);
            registered_[buffer].in_flight = piece.owner;
            ++registered_[buffer].notifications_due;
        } else {
            io_uring_prep_send(entry, socket_, bytes.data(), bytes.size(), flags);
        }
        io_uring_sqe_set_flags(entry, more ? IOSQE_IO_LINK : 0);
        io_uring_sqe_set_data64(entry, buffer << 32 | place);
    }

    /// Registers a buffer on first use. Returns kMaxRegistered if there is no room, which for an ordinary
    /// user comes at RLIMIT_MEMLOCK.
    unsigned index_of(const std::shared_ptr<const Memory>& memory) {
        unsigned unused = kMaxRegistered;
        for (unsigned i = 0; i < kMaxRegistered; ++i) {
            Registered& entry = registered_[i];
            const auto known = entry.memory.lock();
            if (known == memory) return entry.pinned ? i : kMaxRegistered;
            if (known) continue;
            if (std::exchange(entry.pinned, false)) pin(i, {});
            unused = std::min(unused, i);
        }
        if (unused == kMaxRegistered) return unused;
        registered_[unused] = {memory, nullptr, 0, pin(unused, memory->bytes())};
        return registered_[unused].pinned ? unused : kMaxRegistered;
    }

    bool pin(unsigned index, Bytes bytes) {
        const iovec range{bytes.data(), bytes.size()};
        return io_uring_register_buffers_update_tag(ring_.get(), index, &range, nullptr, 1) == 1;
    }

    std::size_t receive_with(Bytes first, Bytes second, int flags) {
        std::array<iovec, 2> ranges{{{first.data(), first.size()}, {second.data(), second.size()}}};
        msghdr message{};
        message.msg_iov = ranges.data();
        message.msg_iovlen = ranges.size();
        io_uring_sqe* entry = ring_.next_entry();
        io_uring_prep_recvmsg(entry, socket_, &message, flags);
        io_uring_sqe_set_data64(entry, std::uint64_t{kMaxRegistered} << 32);
        run(1);
        if (results_[0] < 0) fail_system("cannot receive", -results_[0]);
        if (results_[0] == 0) fail("the connection was closed");
        return results_[0];
    }

    /// Submits what is queued and waits for `count` results. Notifications are taken as they come.
    void run(std::size_t count) {
        const auto take = [&](Uring::Completion done) {
            if ((done.flags & IORING_CQE_F_NOTIF) != 0) {
                note_usage((static_cast<unsigned>(done.result) & kWasCopied) != 0);
            } else {
                results_[done.tag % kMaxBatch] = done.result;
                --count;
            }
            const std::uint64_t buffer = done.tag >> 32;
            if (buffer < kMaxRegistered && (done.flags & IORING_CQE_F_MORE) == 0 &&
                --registered_[buffer].notifications_due == 0) {
                registered_[buffer].in_flight.reset();
            }
        };
        while (count > 0) ring_.complete(take);
    }

    // A deferred copy, as on loopback or a card without scatter-gather, is the slowest way of all.
    void note_usage(bool copied) {
        if (copied) try_zero_copy_ = false;
        confirmed_zero_copy_ = try_zero_copy_;
    }

    int socket_;
    std::unique_ptr<Stream> plain_ = make_socket_stream(socket_);
    Uring ring_{kMaxBatch};
    std::array<int, kMaxBatch> results_{};
    std::array<Registered, kMaxRegistered> registered_;
    bool try_zero_copy_;
    bool confirmed_zero_copy_ = false;
};

}  // namespace

std::unique_ptr<Stream> make_uring_stream(int socket) { return std::make_unique<UringStream>(socket); }

}  // namespace pressfeed::io
