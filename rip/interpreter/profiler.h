#pragma once
#include "rip/interpreter/pdf_file.h"

namespace pressfeed::rip::interpreter {

/// What a page holds, without drawing it. Damage is part of the answer, and not an exception.
PageProfile profile_page(PdfFile& file, std::uint32_t number, Box box);

}  // namespace pressfeed::rip::interpreter
