#include "io/memory/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/error.h"

namespace pressfeed::io {
namespace {

std::uint8_t* map(std::size_t bytes, int flags, int fd) {
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
    if (start == MAP_FAILED) fail_system(fmt::format("cannot get {} MiB of memory", (bytes >> 20) + 1));
    return static_cast<std::uint8_t*>(start);
}

}  // namespace

Memory::Memory(std::size_t bytes) {
    if (bytes < kHugePageBytes / 4) {
        bytes_ = {map(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1), bytes};
        return;
    }
    // One huge page is cheaper to fault in than a quarter of its small ones, but must be aligned.
    bytes = round_up(bytes, kHugePageBytes);
    std::uint8_t* start = map(bytes + kHugePageBytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(start) % kHugePageBytes;
    if (skipped > 0) munmap(start, skipped);
    munmap(start + skipped + bytes, kHugePageBytes - skipped);
    bytes_ = {start + skipped, bytes};
    madvise(data(), bytes, MADV_HUGEPAGE);
}

Memory::Memory(Descriptor file, std::size_t bytes)
    : file_(std::move(file)), bytes_(map(bytes, MAP_SHARED, file_.get()), bytes) {}

Memory Memory::shared(std::size_t bytes) {
    Descriptor file(memfd_create("pressfeed", MFD_CLOEXEC), "cannot make shared memory");
    check(ftruncate(file.get(), static_cast<off_t>(bytes)), "cannot size shared memory");
    return {std::move(file), bytes};
}

Memory Memory::attach(const std::string& address) {
    const char* what = "cannot attach to shared memory";
    Descriptor file(open(address.c_str(), O_RDWR | O_CLOEXEC), what);
    const off_t bytes = check(lseek(file.get(), 0, SEEK_END), what);
    return {std::move(file), static_cast<std::size_t>(bytes)};
}

Memory& Memory::operator=(Memory&& other) noexcept {
    std::swap(file_, other.file_);
    std::swap(bytes_, other.bytes_);
    return *this;
}

Memory::~Memory() {
    if (!bytes_.empty()) munmap(data(), bytes_.size());
}

std::string Memory::address() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.get()); }

void Memory::touch(std::size_t offset, std::size_t bytes) const {
    const std::size_t lead = offset % sysconf(_SC_PAGESIZE);
    // Kernels before 5.14 answer EINVAL; pages then arrive on first use.
    if (madvise(data() + offset - lead, bytes + lead, MADV_POPULATE_WRITE) != 0 && errno != EINVAL) {
        fail_system(fmt::format("cannot get {} MiB of memory", (bytes >> 20) + 1));
    }
}

}  // namespace pressfeed::io
