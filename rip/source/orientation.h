#pragma once
#include "rip/source/source.h"

namespace pressfeed::rip {

/// The image as it is meant to be seen: a quarter turn swaps its sides and its resolutions.
Image upright(Image stored);

/// Decodes the whole image into memory. The decoders that result read it the right way up.
MakeDecoder hold_upright(Decoder& stored);

}  // namespace pressfeed::rip
