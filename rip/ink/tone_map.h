#pragma once
#include <functional>
#include <optional>
#include <vector>

#include "rip/tone.h"

namespace pressfeed::rip {

/// A function on rows of amounts, which run from 0 to kSolid.
class ToneMap {
public:
    /// `function` maps 0..1 into 0..1, and its 1 becomes `full`.
    ToneMap(const std::function<double(double)>& function, Tone full);

    /// `whole_bytes` promises that every amount came from an 8-bit sample, which is quicker.
    void apply(const Tone* in, std::size_t count, Tone* out, bool whole_bytes = false) const;

    /// What a solid becomes, if the function is a straight line from 0.
    [[nodiscard]] std::optional<Tone> straight_to() const;

    static constexpr int kStepBits = 5;

private:
    std::vector<std::int32_t> steps_;  // For each step of the input: its start, and in the top half its rise.
    std::vector<std::uint8_t> by_byte_;  // The low bytes for each 8-bit sample, then the high ones.
    std::uint16_t scale_ = 0;            // Of a straight line from 0, which needs no table.
};

// These combine rows of amounts into `row`.

/// Lays `share` of `tint` over it as a transparent ink: the paper that is left is the product of both.
void overprint(const Tone* tint, Tone share, std::size_t count, Tone* row);
void take_larger(const Tone* other, std::size_t count, Tone* row);
void take_smaller(const Tone* other, std::size_t count, Tone* row);
/// Makes it solid wherever `other` has any ink.
void cover(const Tone* other, std::size_t count, Tone* row);

}  // namespace pressfeed::rip
