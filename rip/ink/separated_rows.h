#pragma once
#include "rip/colour/separator.h"
#include "rip/lines.h"
#include "rip/source/source.h"

namespace pressfeed::rip {

/// How far an ink's edges draw back along one axis.
struct Choke {
    Choke() = default;
    Choke(double printer_pixels, std::uint32_t source, std::uint32_t printed);

    std::uint32_t border = 0;  // In printer pixels, which are cleared at the image's own edges.
    std::uint32_t reach =
        0;           // Within the image, each tone becomes the least of those this many source pixels away.
    Tone share = 0;  // Unless this is 0, it goes only this much of the way there, of 32768.
};
struct InkChoke {
    Choke across;
    Choke along;
};
using Chokes = std::array<InkChoke, kMaxInks>;

/// The rows of `source` as ink. It and `separator` outlive the result. `by_marks` leaves no ink outside
/// the source's marks, without looking there; it cannot choke.
std::unique_ptr<ToneRows> separate_rows(RowReader& source, Size size, const Separator& separator,
                                        const Chokes& chokes, bool by_marks);

}  // namespace pressfeed::rip
