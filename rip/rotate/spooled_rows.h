#pragma once
#include "io/rotate/turn.h"
#include "rip/source/decoder.h"

namespace pressfeed::rip {

/// A file of the image's rows, turned and without gaps. It is made unless the spool has one for the same
/// content and turn. Files that were used longest ago make way, and one that exceeds the limit is not kept.
File spooled_rows(const File& file, ImageId id, io::Turn turn, const Spool& spool,
                  std::unique_ptr<Decoder> decoder);

}  // namespace pressfeed::rip
