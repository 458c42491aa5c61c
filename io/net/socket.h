#pragma once
#include <string>

#include "io/file/descriptor.h"

namespace pressfeed::io {

// TCP sockets for bulk data. An address is numeric: "192.0.2.1:9000" or "[2001:db8::1]:9000".

/// Listens on a free port of `host`, a numeric address.
Descriptor listen_tcp(const std::string& host);
std::string local_address(const Descriptor& socket);
/// Empty if the connection was gone before it could be taken.
Descriptor accept_tcp(const Descriptor& listener);

/// Connecting is a second step, so that another thread can hang_up() on it meanwhile.
Descriptor tcp_socket_for(const std::string& address);
void connect_tcp(const Descriptor& socket, const std::string& address);

/// A waiting reader is woken only once this many bytes have come.
void wake_for(const Descriptor& socket, int bytes);

/// Makes every call on the socket fail, those that are blocked in other threads included.
void hang_up(const Descriptor& socket);

}  // namespace pressfeed::io
