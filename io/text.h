#pragma once
#include <string>
#include <string_view>

#include "io/file/descriptor.h"

namespace pressfeed::io {

/// `encoding` is a name that iconv knows. The text ends at the first byte that is wrong in it.
std::string to_utf8(ConstBytes bytes, const char* encoding);

/// A name without its letter case, spaces, hyphens and underscores, for comparing what people type.
std::string folded(std::string_view name);

}  // namespace pressfeed::io
