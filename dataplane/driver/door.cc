#include "dataplane/driver/door.h"

#include "dataplane/driver/ring_name.h"
#include "io/net/local_socket.h"

namespace pressfeed::dataplane {

DriverDoor::DriverDoor(Ring& ring, const std::string& name, std::chrono::milliseconds patience)
    : ring_(ring), listener_(io::listen_local(ring_socket_name(name))) {
    if (!listener_) io::fail("the ring '{}' is in use by another job", name);
    thread_ = std::jthread([this, name, deadline = Clock::now() + patience] {
        try {
            attend(name, deadline);
        } catch (const std::exception& error) {
            ring_.fail(error.what());
        }
    });
}

void DriverDoor::attend(const std::string& name, Clock::time_point deadline) {
    io::Descriptor driver;
    while (true) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
        if (!driver && left.count() <= 0) io::fail("no driver attached to the ring '{}'", name);
        const int ready =
            io::wait_readable({stop_.fd(), driver.get(), listener_.get()}, driver ? io::kForever : left);
        if (ready == stop_.fd()) return;
        if (ready == listener_.get()) {
            io::Descriptor caller = io::accept_local(listener_);
            if (caller && !driver && io::send_descriptor(caller, ring_.descriptor()))
                driver = std::move(caller);
        } else if (driver) {
            if (ring_.released() == ring_.layout().band_count()) return;
            io::fail("the driver of the ring '{}' ended before the job did", name);
        }
    }
}

}  // namespace pressfeed::dataplane
