#include "dataplane/driver/door.h"

#include "dataplane/driver/ring_name.h"
#include "io/net/local_socket.h"

namespace pressfeed::dataplane {

DriverDoor::DriverDoor(Ring& ring, std::string name, std::chrono::milliseconds patience)
    : ring_(ring),
      name_(std::move(name)),
      deadline_(Clock::now() + patience),
      listener_(io::listen_local(ring_socket_name(name_))) {
    if (!listener_) io::fail("the ring '{}' is in use by another job", name_);
}

// A driver sends nothing, so its socket is readable only when it has hung up.
bool DriverDoor::has_driver() {
    while (io::wait_readable({fd()}, std::chrono::milliseconds(0)) >= 0)
        driver_ = driver_ ? io::Descriptor() : io::accept_local(listener_);
    if (!driver_ && Clock::now() >= deadline_) io::fail("no driver attached to the ring '{}'", name_);
    return static_cast<bool>(driver_);
}

void DriverDoor::let_in() {
    if (!io::send_descriptor(driver_, ring_.descriptor())) fail_for_leaving();
    thread_ = std::jthread([this] {
        try {
            attend();
        } catch (const std::exception& error) {
            ring_.fail(error.what());
        }
    });
}

void DriverDoor::attend() {
    int ready = 0;
    while ((ready = io::wait_readable({stop_.fd(), driver_.get(), listener_.get()})) == listener_.get())
        io::accept_local(listener_);
    if (ready == driver_.get() && ring_.released() < ring_.layout().band_count()) fail_for_leaving();
}

void DriverDoor::fail_for_leaving() const {
    io::fail("the driver of the ring '{}' ended before the job did", name_);
}

}  // namespace pressfeed::dataplane
