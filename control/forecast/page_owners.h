#pragma once
#include <cstdint>
#include <span>
#include <vector>

namespace pressfeed::control {

/// Gives each page a producer, so that they finish as evenly as they can. Pages print in order, and a
/// producer draws only a few ahead, so they are shared out a window at a time: by list scheduling,
/// longest-first or Multifit, whichever ends it soonest.
std::vector<std::uint32_t> spread_pages(std::span<const double> costs, std::span<const double> speeds);

}  // namespace pressfeed::control
