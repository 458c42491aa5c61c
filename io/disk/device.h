#pragma once
#include <cstddef>

namespace pressfeed::io {

/// What requests cost on a kind of disk, with its queue kept full. Only the ratios matter to a plan.
struct Device {
    const char* name;
    double request_seconds;   // What a request costs one disk before any byte moves: on a hard disk, a seek.
    double bytes_per_second;  // Of one disk.
    double disks = 1;         // That data is striped over,
    double stripe_bytes = 1;  // this much on each in turn.

    static constexpr Device ssd() { return {"ssd", 16e-6, 3e9}; }
    static constexpr Device hdd() { return {"hdd", 8e-3, 180e6}; }
    static constexpr Device raid(double disks = 4, double stripe_bytes = 512 << 10) {
        return {"raid", hdd().request_seconds, hdd().bytes_per_second, disks, stripe_bytes};
    }

    /// The time to move `bytes` in scattered requests of `request_bytes`.
    [[nodiscard]] double seconds(double bytes, double request_bytes) const;
};

/// The kind of disk under an open file, as the kernel describes it.
Device device_of(int fd);

}  // namespace pressfeed::io
