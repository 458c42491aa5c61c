#pragma once
#include <libdeflate.h>
#include <zlib.h>

#include <memory>
#include <vector>

#include "io/file/input_file.h"

namespace pressfeed::rip {

/// Reads zlib streams from a file and holds them to their checksums. libtiff stops as soon as it has enough
/// bytes, so damage that lengthens a stream would get past it.
class Inflater {
public:
    struct Stream {
        std::uint64_t offset;
        std::uint64_t bytes;
        std::size_t most_output;  // Writers may pad an image's last strip to this size.
    };

    explicit Inflater(const io::InputFile& file) : file_(file) {}
    Inflater(const Inflater&) = delete;
    Inflater& operator=(const Inflater&) = delete;
    ~Inflater() { inflateEnd(&piecewise_); }

    /// The fast way, for the start of a stream that fits in memory.
    void read_whole(const Stream& stream, io::Bytes out);
    /// Reads on from where the last call stopped, or from the start if `first`. `last` checks the end.
    void read_part(const Stream& stream, io::Bytes out, bool first, bool last);

private:
    bool inflate_into(const Stream& stream, io::Bytes out);

    const io::InputFile& file_;
    std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> whole_{
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor};
    z_stream piecewise_{};
    std::vector<std::uint8_t> input_;
    std::vector<std::uint8_t> padded_;
};

}  // namespace pressfeed::rip
