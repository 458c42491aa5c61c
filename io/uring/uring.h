#pragma once
#include <liburing.h>

#include <chrono>

#include "io/file/descriptor.h"

namespace pressfeed::io {

/// An io_uring for the one thread that made it.
class Uring {
public:
    /// Throws where io_uring is missing or blocked, as under Docker's default profile.
    explicit Uring(unsigned entries);
    Uring(const Uring&) = delete;
    Uring& operator=(const Uring&) = delete;
    ~Uring() { io_uring_queue_exit(&ring_); }

    io_uring* get() { return &ring_; }
    /// The caller queues no more than `entries` between submissions.
    io_uring_sqe* next_entry() { return io_uring_get_sqe(&ring_); }

    /// Submits what is queued, waits up to `timeout` for a completion, and hands over all that there are.
    template <typename Take>
    void complete(Take take, std::chrono::milliseconds timeout = kForever) {
        submit_and_wait(timeout);
        for (io_uring_cqe* next = nullptr; io_uring_peek_cqe(&ring_, &next) == 0;) {
            const Completion done{next->user_data, next->res, next->flags};
            io_uring_cqe_seen(&ring_, next);
            take(done);
        }
    }

    struct Completion {
        std::uint64_t tag;
        int result;
        unsigned flags;
    };

private:
    void submit_and_wait(std::chrono::milliseconds timeout);

    io_uring ring_{};
};

}  // namespace pressfeed::io
