#pragma once
#include <unistd.h>

#include <string>

#include "io/error.h"

namespace pressfeed::dataplane {

/// The local socket on which the ring `name` is handed out. Each user has their own names.
inline std::string ring_socket_name(const std::string& name) {
    if (name.empty() || name.size() > 64) io::fail("a ring's name has 1 to 64 characters");
    return fmt::format("pressfeed-ring-{}-{}", geteuid(), name);
}

}  // namespace pressfeed::dataplane
