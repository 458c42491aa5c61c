#pragma once
#include <memory>
#include <string>
#include <vector>

#include "dataplane/sink/sink.h"

namespace pressfeed::dataplane {

enum class FileFormat { tiff, raw };

/// "<page name>_<Ink>.tif" or ".raw".
std::string plane_file_name(const std::string& page_name, const Ink& ink, FileFormat format);

/// Writes a file for each plane into `folder`. They all appear when the job is whole.
/// `layout` outlives the sink. Throws at once if the disk has too little room.
std::unique_ptr<Sink> make_file_sink(const Layout& layout, const std::string& folder,
                                     std::vector<std::string> page_names, FileFormat format);

}  // namespace pressfeed::dataplane
