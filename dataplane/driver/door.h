#pragma once
#include <thread>

#include "dataplane/ring/ring.h"

namespace pressfeed::dataplane {

/// Hands a ring to the first driver that asks for it by name. Fails the ring if none comes in time, or if
/// the driver goes before it has read everything.
class DriverDoor {
public:
    /// The ring outlives the door. Throws if another job has the name.
    DriverDoor(Ring& ring, const std::string& name, std::chrono::milliseconds patience);
    DriverDoor(const DriverDoor&) = delete;
    DriverDoor& operator=(const DriverDoor&) = delete;
    ~DriverDoor() { stop_.ring(); }

private:
    void attend(const std::string& name, Clock::time_point deadline);

    Ring& ring_;
    io::Descriptor listener_;
    io::Doorbell stop_;
    std::jthread thread_;
};

}  // namespace pressfeed::dataplane
