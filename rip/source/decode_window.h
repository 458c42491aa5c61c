#pragma once
#include "rip/source/source.h"

namespace pressfeed::rip {

/// For formats that can be read only from the top. One thread decodes into a window of rows that moves
/// down the image with its readers, so each row is decoded once and memory does not grow with height.
/// A reader that falls behind the window, as a retried band does, makes decoding start again.
MakeReader decode_once(std::unique_ptr<Decoder> decoder, MakeDecoder reopen);

}  // namespace pressfeed::rip
