#pragma once
#include <filesystem>

#include "io/rotate/turn.h"
#include "rip/source/decoder.h"

namespace pressfeed::rip {

/// Where images wait while they print turned or repeated.
struct Spool {
    std::size_t memory = std::size_t{1} << 30;  // An image that fits is held there instead.
    std::filesystem::path folder;               // If empty, the user's cache folder.
    std::uint64_t limit = std::uint64_t{20} << 30;
};

std::filesystem::path make_spool_folder(const Spool& spool);

/// A file of the image's rows, turned and without gaps. It is made unless the spool has one for the same
/// content and turn. Files that were used longest ago make way, and one that exceeds the limit is not kept.
File spooled_rows(const File& file, ImageId id, io::Turn turn, const Spool& spool,
                  std::unique_ptr<Decoder> decoder);

}  // namespace pressfeed::rip
