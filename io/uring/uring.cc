#include "io/uring/uring.h"

#include "io/error.h"

namespace pressfeed::io {

Uring::Uring(unsigned entries) {
    // Completions then run when this thread asks for them, not by interrupting it. Needs Linux 6.1.
    int result =
        io_uring_queue_init(entries, &ring_, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
    if (result == -EINVAL) result = io_uring_queue_init(entries, &ring_, 0);
    if (result < 0) fail_system("io_uring is not available", -result);
}

void Uring::submit_and_wait(std::chrono::milliseconds timeout) {
    int result = 0;
    if (timeout == kForever) {
        result = io_uring_submit_and_wait(&ring_, 1);
    } else if (timeout.count() == 0) {
        result = io_uring_submit_and_get_events(&ring_);
    } else {
        __kernel_timespec limit{timeout.count() / 1000, timeout.count() % 1000 * 1'000'000};
        io_uring_cqe* first = nullptr;
        result = io_uring_submit_and_wait_timeout(&ring_, &first, 1, &limit, nullptr);
    }
    if (result < 0 && result != -EINTR && result != -ETIME) fail_system("io_uring", -result);
}

}  // namespace pressfeed::io
