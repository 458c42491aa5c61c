#pragma once
#include <memory>

#include "rip/lines.h"
#include "rip/settings.h"

namespace pressfeed::rip {

constexpr std::uint32_t doubled(std::uint32_t side) { return 2 * side - 1; }

/// Puts a new pixel between every two, interpolated along the edge that runs there and not across it, so
/// that slanted edges get no stairs. First come the centres of four pixels, and then the rest from those.
std::unique_ptr<ToneRows> double_along_edges(std::unique_ptr<ToneRows> source, Size size, InkSet inks,
                                             const Settings& settings);

}  // namespace pressfeed::rip
