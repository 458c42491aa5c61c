#pragma once
#include "rip/source/source.h"

namespace pressfeed::rip {

/// For blocks that can be read in any order but cost more than a copy. Neighbouring bands need the same
/// block, so each is decoded once, by the first reader that wants it. A reader that would wait for another
/// decodes the next block instead, which keeps every thread busy.
MakeReader share_blocks(MakeDecoder make_decoder);

}  // namespace pressfeed::rip
