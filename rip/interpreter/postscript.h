#pragma once
#include "io/file/descriptor.h"
#include "rip/document/document.pb.h"

namespace pressfeed::rip::interpreter {

/// Runs a PostScript or EPS file once, and keeps its pages as a PDF without loss. A program has no page that
/// can be found, measured or drawn without those before it; a PDF has.
document::Reply convert_postscript(const io::Descriptor& file, const std::string& scratch);

}  // namespace pressfeed::rip::interpreter
