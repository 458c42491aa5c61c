#pragma once
#include <memory>
#include <string>

#include "io/disk/device.h"
#include "io/memory/memory.h"

namespace pressfeed::io {

enum class Direction { read, write };

/// One thread's transfers in one direction, which go on while it works.
class DiskQueue {
public:
    /// Waits for what the disk has begun.
    virtual ~DiskQueue() = default;
    /// Offset, address and length are multiples of the sector for a read, and of a page for a write.
    /// A read may reach into the sector in which the file ends.
    virtual void add(std::uint64_t offset, Bytes bytes) = 0;
    /// Starts what was added, and waits until the first `count` transfers ever added are done.
    virtual void finish(std::uint64_t count) = 0;
};

/// A file for bulk transfers that leave nothing in the page cache.
class Disk {
public:
    virtual ~Disk() = default;
    virtual std::unique_ptr<DiskQueue> open_queue(Direction direction) = 0;

    Device device = Device::ssd();
    std::size_t sector = kPageBytes;
    bool cached = false;  // Whether bytes on their way take up the page cache as well.
};

/// Uses io_uring and direct I/O where both work and `direct` allows, and otherwise the page cache.
/// `fd` outlives the result. Errors start with `name`.
std::unique_ptr<Disk> open_disk(int fd, const std::string& name, bool direct = true);

}  // namespace pressfeed::io
