#pragma once
#include <optional>

#include "rip/interpreter/objects.h"

namespace pressfeed::rip::interpreter {

/// The image in its own unit square, if pressfeed's decoders would read it as Ghostscript does.
std::optional<Photo> as_photo(const Object& image);

bool is_jpeg(const Object& image);
/// Throws if an image or another stream is damaged in a way that Ghostscript would draw. Uses a file at
/// `path`.
void check_stream(const Object& image, const std::string& path);

/// Writes such an image as a JPEG or PAM file.
Reply extract_photo(const Object& image, const std::string& path);

}  // namespace pressfeed::rip::interpreter
