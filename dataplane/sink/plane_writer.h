#pragma once
#include <memory>

#include "dataplane/band/layout.h"
#include "io/file/output_file.h"

namespace pressfeed::dataplane {

/// One ink of one page, on its way into a file.
class PlaneWriter {
public:
    virtual ~PlaneWriter() = default;
    /// Whole rows, top to bottom.
    virtual void write(ConstBytes rows) = 0;
    virtual void finish() = 0;
};

std::unique_ptr<PlaneWriter> make_tiff_plane(std::unique_ptr<io::OutputFile> file, const PageFormat& page,
                                             const Ink& ink);

/// Offsets in a classic TIFF have 32 bits, and its tags and strip tables need room too.
constexpr bool needs_bigtiff(std::uint64_t plane_bytes) {
    return plane_bytes > (std::uint64_t{1} << 32) - (1 << 20);
}

}  // namespace pressfeed::dataplane
