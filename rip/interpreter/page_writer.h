#pragma once
#include "rip/interpreter/booklet.h"

namespace pressfeed::rip::interpreter {

/// The names that a drawing's spot colours have for Ghostscript, by plane. Any others share the next.
constexpr std::array<const char*, 4> kPlaneNames{"/Spot0", "/Spot1", "/Spot2", "/Spot3"};

/// Writes the drawing's layer as the page object `number`, with only what that uses.
Booklet::Page write_page(Booklet& booklet, const ScannedPage& page, const Drawing& drawing,
                         std::size_t number, std::size_t tree);
void write_catalogue(Booklet& booklet, const Object& catalogue, std::size_t number, std::size_t tree);

}  // namespace pressfeed::rip::interpreter
