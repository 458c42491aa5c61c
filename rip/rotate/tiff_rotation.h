#pragma once
#include "io/rotate/rotated_file.h"
#include "rip/source/decoder.h"

namespace pressfeed::rip {

/// Writes every page of a TIFF, turned, into `out` as an uncompressed TIFF with the same samples.
/// The turn applies to the page as it is meant to be seen. Errors in the input start with `name`.
void rotate_tiff(const File& file, const std::string& name, io::Turn turn, io::RotatedFile& out,
                 const io::Progress& progress);

}  // namespace pressfeed::rip
