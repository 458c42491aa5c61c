#include "dataplane/band/packing.h"

#include <lz4.h>

#include <cstring>
#include <vector>

namespace pressfeed::dataplane {
namespace {

char* scratch(std::size_t bytes) {
    thread_local std::vector<char> memory;
    if (memory.size() < bytes) memory.resize(bytes);
    return memory.data();
}

}  // namespace

std::size_t pack_band(io::Bytes band) {
    const int size = static_cast<int>(band.size());
    char* packed = scratch(band.size());
    const int packed_size =
        LZ4_compress_default(reinterpret_cast<const char*>(band.data()), packed, size, size - 1);
    std::memcpy(band.data(), packed, packed_size);
    return packed_size == 0 ? size : packed_size;
}

bool unpack_band(io::Bytes band, std::size_t packed_bytes) {
    if (packed_bytes == band.size()) return true;
    const int size = static_cast<int>(band.size());
    char* packed = scratch(band.size());
    std::memcpy(packed, band.data(), packed_bytes);
    return LZ4_decompress_safe(packed, reinterpret_cast<char*>(band.data()), static_cast<int>(packed_bytes),
                               size) == size;
}

}  // namespace pressfeed::dataplane
