#pragma once
#include <cstdint>

#include "rip/tone.h"

namespace pressfeed::rip {

/// Where a pixel's tones add up to more than `limit`, scales cyan, magenta and yellow down until they
/// fit. Black is kept, since it gives the most density for its ink. `limit` is at least one solid.
void limit_ink(std::int32_t limit, std::size_t count, const InkRows& rows);

}  // namespace pressfeed::rip
