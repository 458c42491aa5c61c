#pragma once
#include <memory>

#include "rip/scale/axis.h"
#include "rip/source/source.h"

namespace pressfeed::rip {

/// Gives the rows of `source` reduced to `to`, so that colour is converted for fewer pixels.
/// Neither side of `to` is larger than that of `from`. `format` outlives the result.
std::unique_ptr<RowReader> reduce(std::unique_ptr<RowReader> source, Size from, Size to, const Pixels& format,
                                  Filter filter);

}  // namespace pressfeed::rip
