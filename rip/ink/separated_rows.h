#pragma once
#include "rip/colour/separator.h"
#include "rip/lines.h"
#include "rip/source/source.h"

namespace pressfeed::rip {

/// For each ink, how many source pixels its edges draw back, across and along.
using Chokes = std::array<Size, kMaxInks>;

/// The rows of `source` as ink. It and `separator` outlive the result.
std::unique_ptr<ToneRows> separate_rows(RowReader& source, Size size, const Separator& separator,
                                        const Chokes& chokes);

}  // namespace pressfeed::rip
