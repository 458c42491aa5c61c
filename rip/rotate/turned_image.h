#pragma once
#include "rip/source/source.h"

namespace pressfeed::rip {

/// The image as it is meant to be seen, and then turned: a quarter turn swaps its sides and resolutions.
Image turned(Image stored, io::Turn turn);

/// Decodes the whole image, into memory or the spool. The decoders that result read it turned, in any order.
MakeDecoder hold_turned(const File& file, ImageId id, std::unique_ptr<Decoder> stored, io::Turn turn,
                        const Spool& spool);

/// A mirror image needs no row but its own, so it holds nothing.
std::unique_ptr<Decoder> mirrored(std::unique_ptr<Decoder> stored);

}  // namespace pressfeed::rip
