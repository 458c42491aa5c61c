#pragma once
#include "rip/interpreter/pdf_file.h"

namespace pressfeed::rip::interpreter {

/// The names that a drawing's spot colours have for Ghostscript, by plane. Any others share the next.
constexpr std::array<const char*, 4> kPlaneNames{"/Spot0", "/Spot1", "/Spot2", "/Spot3"};

int spot_planes(const ScannedPage& page, const Drawing& drawing);

/// Writes a PDF of one page that holds the drawing's layer, and only what that uses. Ghostscript sees no
/// other, so what it draws cannot depend on the pages that it drew before. Returns the JPEG images in it.
std::vector<Object> write_page(const ScannedPage& page, const Object& catalogue, const Drawing& drawing,
                               const std::string& path);

}  // namespace pressfeed::rip::interpreter
