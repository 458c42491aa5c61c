#pragma once
#include <memory>

#include "dataplane/sink/file_sink.h"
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
                                             const Ink& ink, Compression compression);

}  // namespace pressfeed::dataplane
