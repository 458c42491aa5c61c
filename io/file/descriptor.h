#pragma once
#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

namespace pressfeed::io {

using Bytes = std::span<std::uint8_t>;
using ConstBytes = std::span<const std::uint8_t>;

/// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    /// Takes the result of the call that made the descriptor; throws with `what` if that call failed.
    Descriptor(int result, std::string_view what);
    Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Descriptor();

    [[nodiscard]] int get() const { return fd_; }
    int release() { return std::exchange(fd_, -1); }
    /// Closes a file that was written. A network file system may report a full disk only now.
    void close(std::string_view what);
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_ = -1;
};

/// Writes every byte at the file position, or throws with `name`.
void write_all(int fd, ConstBytes bytes, std::string_view name);
void write_all_at(int fd, std::uint64_t offset, ConstBytes bytes, std::string_view name);
/// Reserves the first `bytes` of a file on its disk, where the file system can.
void set_aside(int fd, std::uint64_t bytes, std::string_view name);

constexpr std::chrono::milliseconds kForever{-1};

/// Returns the first of at most four descriptors that can be read, or -1 after the timeout.
int wait_readable(std::initializer_list<int> fds, std::chrono::milliseconds timeout = kForever);

/// Lets one thread wake another that waits on descriptors.
class Doorbell {
public:
    Doorbell();
    void ring() const;
    void clear() const;
    [[nodiscard]] bool rung() const { return wait_readable({fd()}, std::chrono::milliseconds(0)) >= 0; }
    [[nodiscard]] int fd() const { return event_.get(); }

private:
    Descriptor event_;
};

}  // namespace pressfeed::io
