#include "rip/source/tiff/inflate.h"

#include <algorithm>

#include "io/error.h"

namespace pressfeed::rip {
namespace {

constexpr std::size_t kPieceBytes = 256 << 10;

void require(bool intact) {
    if (!intact) io::fail("damaged TIFF: its Deflate data is corrupt");
}

}  // namespace

void Inflater::read_whole(const Stream& stream, io::Bytes out) {
    if (stream.bytes > file_.size()) io::fail("the file is truncated");
    input_.resize(stream.bytes);
    file_.read(stream.offset, input_);
    if (stream.most_output > out.size()) padded_.resize(stream.most_output);
    const io::Bytes room = stream.most_output > out.size() ? padded_ : out;
    std::size_t produced = 0;
    require(libdeflate_zlib_decompress(whole_.get(), input_.data(), input_.size(), room.data(), room.size(),
                                       &produced) == LIBDEFLATE_SUCCESS &&
            produced >= out.size());
    if (room.data() != out.data()) std::copy_n(room.begin(), out.size(), out.begin());
}

void Inflater::read_part(const Stream& stream, io::Bytes out, bool first, bool last) {
    if (first) {
        inflateEnd(&piecewise_);
        piecewise_ = {};
        if (inflateInit(&piecewise_) != Z_OK) throw std::bad_alloc();
    }
    bool ended = inflate_into(stream, out);
    require(piecewise_.avail_out == 0);
    padded_.resize(kPieceBytes);
    while (last && !ended) ended = inflate_into(stream, padded_);
    require(piecewise_.total_out <= stream.most_output);
}

/// Stops when `out` is full or the stream has ended, and says whether it has.
bool Inflater::inflate_into(const Stream& stream, io::Bytes out) {
    piecewise_.next_out = out.data();
    piecewise_.avail_out = out.size();
    int result = Z_OK;
    while (result == Z_OK && piecewise_.avail_out > 0) {
        if (piecewise_.avail_in == 0) {
            input_.resize(std::min<std::uint64_t>(kPieceBytes, stream.bytes - piecewise_.total_in));
            file_.read(stream.offset + piecewise_.total_in, input_);
            piecewise_.next_in = input_.data();
            piecewise_.avail_in = input_.size();
        }
        result = inflate(&piecewise_, Z_NO_FLUSH);
    }
    require(result == Z_OK || result == Z_STREAM_END);
    return result == Z_STREAM_END;
}

}  // namespace pressfeed::rip
