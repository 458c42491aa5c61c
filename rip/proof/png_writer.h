#pragma once
#include <cstdint>
#include <string>

#include "rip/source/image.h"

namespace pressfeed::rip {

/// Writes 8-bit sRGB pixels to `fd`. Errors name the file as `name`.
void write_png(int fd, const std::string& name, Size size, Resolution resolution, const std::uint8_t* pixels);

}  // namespace pressfeed::rip
