#pragma once
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "io/file/descriptor.h"

namespace pressfeed::io {

/// A regular file that any number of threads read at their own offsets.
/// Errors do not name the file: the caller knows what to call it.
class InputFile {
public:
    explicit InputFile(const std::string& path);
    /// One that is elsewhere, and never changes. `fetch` fills its second argument from an offset.
    InputFile(std::uint64_t size, std::function<void(std::uint64_t, Bytes)> fetch)
        : size_(size), fetch_(std::move(fetch)) {}

    [[nodiscard]] std::uint64_t size() const { return size_; }

    /// Fills `out` as far as the file goes and returns how many bytes that was.
    std::size_t read_some(std::uint64_t offset, Bytes out) const;
    /// Fills `out`, or throws because the file is truncated.
    void read(std::uint64_t offset, Bytes out) const;

    /// A value that changes whenever the file is written to.
    [[nodiscard]] std::uint64_t revision() const;

    /// Makes every later read throw, which stops a decoder in the middle of a long call.
    void abandon() { abandoned_ = true; }
    /// Throws if it was abandoned.
    void require_wanted() const;

    // For a reader that must not fill the page cache.
    void read_no_further_than_asked() const;
    /// From the start to `end`, or all.
    void forget_pages(std::uint64_t end = 0) const;
    [[nodiscard]] int fd() const { return fd_.get(); }

private:
    Descriptor fd_;
    std::uint64_t size_ = 0;
    std::function<void(std::uint64_t, Bytes)> fetch_;
    std::atomic<bool> abandoned_{false};
};

}  // namespace pressfeed::io
