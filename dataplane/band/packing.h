#pragma once
#include "io/file/descriptor.h"

namespace pressfeed::dataplane {

// LZ4 for slow links. Both work in place, so transports carry a packed band as they do any other.

/// Returns the size of what is now at the start of `band`: its own size if packing would gain nothing.
std::size_t pack_band(io::Bytes band);
/// False if the first `packed_bytes` do not unpack to exactly the band's size.
bool unpack_band(io::Bytes band, std::size_t packed_bytes);

}  // namespace pressfeed::dataplane
