#pragma once
#include <string>

#include "io/file/descriptor.h"

namespace pressfeed::io {

// Unix sockets with abstract names, which vanish with their process. Any user can reach such a name, so
// both ends refuse a peer that runs as another user.

/// Empty if the name is taken.
Descriptor listen_local(const std::string& name);
/// Empty if the peer was refused.
Descriptor accept_local(const Descriptor& listener);
/// Empty if nobody of this user listens there.
Descriptor connect_local(const std::string& name);

/// False if the peer has gone.
bool send_descriptor(const Descriptor& socket, int fd);
/// Call once the socket is readable. Empty if the peer hung up instead.
Descriptor receive_descriptor(const Descriptor& socket);

}  // namespace pressfeed::io
