#include "io/disk/device.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "io/error.h"

namespace pressfeed::io {

double Device::seconds(double bytes, double request_bytes) const {
    const double disks_touched = std::min(disks, 1 + request_bytes / stripe_bytes);
    return (bytes / request_bytes * disks_touched * request_seconds + bytes / bytes_per_second) / disks;
}

Device device_of(int fd) {
    struct statfs system {};
    struct stat status {};
    check(fstatfs(fd, &system), "fstatfs");
    check(fstat(fd, &status), "fstat");
    if (system.f_type == TMPFS_MAGIC) return {"memory", 1e-6, 5e9};

    std::error_code absent;
    std::filesystem::path disk = std::filesystem::canonical(
        fmt::format("/sys/dev/block/{}:{}", major(status.st_dev), minor(status.st_dev)), absent);
    // Network and pooled file systems name no disk. Guessing too slow costs a second pass at worst, and
    // guessing too fast can cost a hundred times the job.
    if (absent) return {"unknown", 200e-6, 1e9};
    if (std::filesystem::exists(disk / "partition")) disk = disk.parent_path();

    const auto property = [&](const char* name) {
        double value = 0;
        std::ifstream(disk / "queue" / name) >> value;
        return value;
    };
    // Virtio disks say that they rotate, whatever is behind them.
    if (property("rotational") == 0 || disk.native().find("/virtio") != std::string::npos)
        return Device::ssd();
    const double stripe = property("minimum_io_size");
    const double all_disks = property("optimal_io_size");
    return stripe > 4096 && all_disks > stripe ? Device::raid(all_disks / stripe, stripe) : Device::hdd();
}

}  // namespace pressfeed::io
