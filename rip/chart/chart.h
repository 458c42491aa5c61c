#pragma once
#include <string>

namespace pressfeed::rip {

/// Writes an 8 x 6 inch test chart as a PNG: hue and lightness, tints of six colours and grey, a smooth
/// ramp, and rings that get finer outwards. Errors name the file as `name`.
void write_chart(int fd, const std::string& name);

}  // namespace pressfeed::rip
