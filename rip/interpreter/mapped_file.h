#pragma once
#include <sys/mman.h>
#include <unistd.h>

#include <string_view>

#include "io/error.h"
#include "io/file/descriptor.h"

namespace pressfeed::rip::interpreter {

/// A whole file as text. If it shrinks meanwhile the process crashes, which only an interpreter can afford.
class MappedFile {
public:
    explicit MappedFile(const io::Descriptor& file)
        : size_(io::check(lseek(file.get(), 0, SEEK_END), "cannot read")),
          bytes_(mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.get(), 0)) {
        if (bytes_ == MAP_FAILED) io::fail_system("cannot read");
    }
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile() { munmap(bytes_, size_); }

    [[nodiscard]] std::string_view text() const { return {static_cast<const char*>(bytes_), size_}; }
    /// What has been read no longer counts as this process's memory.
    void let_go() const { madvise(bytes_, size_, MADV_DONTNEED); }

private:
    std::size_t size_;
    void* bytes_;
};

}  // namespace pressfeed::rip::interpreter
