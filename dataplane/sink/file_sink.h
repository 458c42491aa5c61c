#pragma once
#include <functional>
#include <memory>
#include <string>

#include "dataplane/sink/sink.h"

namespace pressfeed::dataplane {

enum class Compression { none, packbits, lzw, deflate, g4 };

struct FileOptions {
    std::string folder;
    std::function<std::string(std::size_t page, std::size_t ink)> name;
    /// A raw file takes the ring's rows as they are. A TIFF takes plain rows.
    bool raw = false;
    Compression compression = Compression::none;
};

/// Writes a file for each plane. They all appear when the job is whole.
/// `layout` outlives the sink. Throws at once if the disk has too little room.
std::unique_ptr<Sink> make_file_sink(const Layout& layout, FileOptions options);

}  // namespace pressfeed::dataplane
