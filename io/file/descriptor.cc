#include "io/file/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>

#include "io/error.h"

namespace pressfeed::io {

Descriptor::Descriptor(int result, std::string_view what) : fd_(check(result, what)) {}

Descriptor::~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
}

void Descriptor::close(std::string_view what) { check(::close(release()), what); }

void write_all(int fd, ConstBytes bytes, std::string_view name) {
    while (!bytes.empty()) {
        bytes = bytes.subspan(check(TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size())), name));
    }
}

void write_all_at(int fd, std::uint64_t offset, ConstBytes bytes, std::string_view name) {
    check(lseek(fd, static_cast<off_t>(offset), SEEK_SET), name);
    write_all(fd, bytes, name);
}

void set_aside(int fd, std::uint64_t bytes, std::string_view name) {
    if (bytes > 0 && fallocate(fd, 0, 0, static_cast<off_t>(bytes)) != 0 && errno != EOPNOTSUPP)
        fail_system(name);
}

int wait_readable(std::initializer_list<int> fds, std::chrono::milliseconds timeout) {
    std::array<pollfd, 4> polled{};
    std::size_t count = 0;
    for (const int fd : fds) polled.at(count++) = {fd, POLLIN, 0};
    check(TEMP_FAILURE_RETRY(poll(polled.data(), count, static_cast<int>(timeout.count()))), "poll");
    for (const pollfd& entry : polled) {
        if (entry.revents != 0) return entry.fd;
    }
    return -1;
}

Doorbell::Doorbell() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd") {}

void Doorbell::ring() const { eventfd_write(fd(), 1); }

void Doorbell::clear() const {
    eventfd_t rings = 0;
    eventfd_read(fd(), &rings);
}

}  // namespace pressfeed::io
