#pragma once
#include <functional>

#include "io/disk/disk.h"
#include "io/rotate/turn.h"

namespace pressfeed::io {

/// A matrix to turn from one file into another, in bounded memory.
struct Rotation {
    Shape shape;
    Turn turn;

    Disk* input = nullptr;
    std::uint64_t input_offset = 0;
    /// Instead of `input`, for rows that must be decoded. They are asked for once each, from the top.
    std::function<const std::uint8_t*(std::uint64_t row)> decode;

    Disk* output = nullptr;
    std::uint64_t output_offset = 0;  // A multiple of the page size.
    Disk* stage = nullptr;            // If there is none, a first pass leaves its work in the output.
    std::size_t memory = 0;
    bool one_pass = false;  // Even where two would be quicker.
};

}  // namespace pressfeed::io
