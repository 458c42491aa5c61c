#include "io/memory/memory.h"

#include <fcntl.h>
#include <numa.h>
#include <numaif.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <memory>

#include "io/error.h"

namespace pressfeed::io {
namespace {

constexpr int kCollapse = 25;  // MADV_COLLAPSE, from Linux 6.1, which glibc 2.36 does not name.

[[noreturn]] void fail_to_get(std::size_t bytes) {
    fail_system(fmt::format("cannot get {} MiB of memory", divide_up(bytes, 1 << 20)));
}

std::size_t whole_pages(std::size_t bytes) {
    return round_up(bytes, bytes >= kHugePageBytes / 2 ? kHugePageBytes : sysconf(_SC_PAGESIZE));
}

/// Moves a mapping to the start of a huge page, if it can.
void* align(void* mapping, std::size_t bytes) {
    void* room = mmap(nullptr, bytes + kHugePageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return mapping;
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(room) % kHugePageBytes;
    std::uint8_t* start = static_cast<std::uint8_t*>(room) + skipped;
    if (skipped > 0) munmap(room, skipped);
    munmap(start + bytes, kHugePageBytes - skipped);
    return mremap(mapping, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED ? mapping
                                                                                             : start;
}

/// Maps `fd`, or private memory if that is -1, at an address where huge pages can be used.
Bytes map(std::size_t bytes, int fd) {
    // Not straight into a reserved range: a failed MAP_FIXED leaves a hole there, which another thread may
    // take.
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
    if (start == MAP_FAILED) fail_to_get(bytes);
    if (bytes % kHugePageBytes != 0) return {static_cast<std::uint8_t*>(start), bytes};
    if (reinterpret_cast<std::uintptr_t>(start) % kHugePageBytes != 0) start = align(start, bytes);
    madvise(start, bytes, MADV_HUGEPAGE);
    return {static_cast<std::uint8_t*>(start), bytes};
}

}  // namespace

Memory::Memory(std::size_t bytes) : bytes_(map(whole_pages(bytes), -1)) {}

Memory::Memory(Descriptor file, std::size_t bytes)
    : file_(std::move(file)), bytes_(map(bytes, file_.get())) {}

Memory Memory::shared(std::size_t bytes) {
    const auto make = [bytes = whole_pages(bytes)](unsigned flags) {
        const char* what = "cannot make shared memory";
        Descriptor file(memfd_create("pressfeed", MFD_CLOEXEC | MFD_ALLOW_SEALING | flags), what);
        check(ftruncate(file.get(), static_cast<off_t>(bytes)), what);
        // Whoever shrank it would crash everyone else.
        check(fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK), what);
        return Memory(std::move(file), bytes);
    };
    try {
        if (whole_pages(bytes) % kHugePageBytes == 0) return make(MFD_HUGETLB);
    } catch (const std::system_error&) {
        // Mapping reserves the pages, and is the only sure way to learn whether there are enough.
    }
    return make(0);
}

Memory Memory::attach(const std::string& address) {
    // The address comes from another node, and must not lead to a file.
    const char* what = "cannot attach to shared memory";
    const Descriptor found(open(address.c_str(), O_PATH | O_CLOEXEC), what);
    const std::string pinned = fmt::format("/proc/self/fd/{}", found.get());
    if (std::filesystem::read_symlink(pinned) != "/memfd:pressfeed (deleted)")
        fail("{}: it is not a ring", what);
    return attach({open(pinned.c_str(), O_RDWR | O_CLOEXEC), what});
}

Memory Memory::attach(Descriptor file) {
    struct stat status {};
    check(fstat(file.get(), &status), "cannot attach to shared memory");
    return {std::move(file), static_cast<std::size_t>(status.st_size)};
}

Memory Memory::borrowed(Bytes bytes) {
    Memory memory;
    memory.bytes_ = bytes;
    memory.borrowed_ = true;
    return memory;
}

Memory& Memory::operator=(Memory&& other) noexcept {
    std::swap(file_, other.file_);
    std::swap(bytes_, other.bytes_);
    std::swap(borrowed_, other.borrowed_);
    return *this;
}

Memory::~Memory() {
    if (!bytes_.empty() && !borrowed_) munmap(data(), bytes_.size());
}

std::string Memory::address() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.get()); }

void Memory::prefer_node(int node) const {
    const std::unique_ptr<bitmask, decltype(&numa_bitmask_free)> nodes(numa_bitmask_alloc(node + 2),
                                                                       numa_bitmask_free);
    numa_bitmask_setbit(nodes.get(), node);
    // Containers often forbid this. Pages then come from the node of the thread that touches them.
    mbind(data(), bytes_.size(), MPOL_PREFERRED, nodes->maskp, nodes->size + 1, 0);
}

void Memory::touch(std::size_t bytes) const {
    bytes = std::min(whole_pages(bytes), bytes_.size());
    // Most systems give shared memory no huge pages by themselves, but will turn a range that has one
    // small page into a huge one on request. That is several times faster than faulting in the rest.
    if ((file_ || borrowed_) && bytes % kHugePageBytes == 0) {
        for (std::size_t at = 0; at < bytes; at += kHugePageBytes)
            madvise(data() + at, 1, MADV_POPULATE_WRITE);
        madvise(data(), bytes, kCollapse);
    }
    // Kernels before 5.14 answer EINVAL; pages then arrive on first use.
    if (madvise(data(), bytes, MADV_POPULATE_WRITE) != 0 && errno != EINVAL) fail_to_get(bytes);
}

}  // namespace pressfeed::io
