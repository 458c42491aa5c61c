#pragma once
#include <thread>

#include "dataplane/ring/ring.h"

namespace pressfeed::dataplane {

/// Hands a ring to the first driver that asks for it by name, and fails the ring if that driver goes before
/// it has read everything.
class DriverDoor {
public:
    /// The ring outlives the door. Throws if another job has the name.
    DriverDoor(Ring& ring, std::string name, std::chrono::milliseconds patience);
    DriverDoor(const DriverDoor&) = delete;
    DriverDoor& operator=(const DriverDoor&) = delete;
    ~DriverDoor() { stop_.ring(); }

    /// Whether a driver is waiting to be let in. Throws if none has come in time.
    bool has_driver();
    /// Readable when that may have changed.
    [[nodiscard]] int fd() const { return driver_ ? driver_.get() : listener_.get(); }
    /// Throws if the driver has just gone.
    void let_in();

private:
    void attend();
    [[noreturn]] void fail_for_leaving() const;

    Ring& ring_;
    std::string name_;
    Clock::time_point deadline_;
    io::Descriptor listener_;
    io::Descriptor driver_;
    io::Doorbell stop_;
    std::jthread thread_;
};

}  // namespace pressfeed::dataplane
