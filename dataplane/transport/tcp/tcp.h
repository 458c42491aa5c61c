#pragma once
#include <endian.h>

#include "dataplane/transport/transport.h"
#include "io/net/stream.h"

namespace pressfeed::dataplane {

// `uring` and `socket` differ only in the system calls that they make. The receiver connects and sends a
// frame for each band that it wants; the sender answers each, in order, with a frame and the band. Since
// the receiver knows what comes next, it reads the frame and the band straight into place.

/// In network byte order.
struct Frame {
    static constexpr std::uint32_t kFormat = 0x50464201;  // "PFB" and version 1.
    static constexpr std::uint32_t kZeroCopy = 1;

    Frame() = default;
    Frame(Ticket band_ticket, std::uint64_t band_bytes, std::uint32_t frame_flags = 0)
        : format(htobe32(kFormat)),
          flags(htobe32(frame_flags)),
          ticket(htobe64(band_ticket)),
          bytes(htobe64(band_bytes)) {}

    [[nodiscard]] bool same_band(const Frame& other) const {
        return format == other.format && ticket == other.ticket && bytes == other.bytes;
    }
    Bytes storage() { return {reinterpret_cast<std::uint8_t*>(this), sizeof *this}; }

    std::uint32_t format = 0;
    std::uint32_t flags = 0;
    std::uint64_t ticket = 0;
    std::uint64_t bytes = 0;
};
static_assert(sizeof(Frame) == 24);

using MakeStream = std::unique_ptr<io::Stream> (*)(int socket);

/// Throws if the transport's kind of stream cannot be made on this host.
inline MakeStream stream_maker(const TransportOptions& options) {
    const MakeStream make = options.name == "uring" ? io::make_uring_stream : io::make_socket_stream;
    make(-1);
    return make;
}

inline io::Placement place_near_interface(const TransportOptions& options) {
    return io::place_near(options.interfaces.empty() ? std::nullopt
                                                     : io::node_of_interface(options.interfaces[0]));
}

std::unique_ptr<Sender> make_tcp_sender(const TransportOptions& options);
std::unique_ptr<Receiver> make_tcp_receiver(const TransportOptions& options);

}  // namespace pressfeed::dataplane
