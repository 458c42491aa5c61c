#pragma once
#include <string>

#include "rip/settings.h"

namespace pressfeed::rip {

/// Writes an 8 x 6 inch test chart as a PNG: hue and lightness, tints of six colours and grey, a smooth
/// ramp, and rings that get finer outwards. Errors name the file as `name`.
void write_chart(int fd, const std::string& name);

/// Writes a TIFF with a channel for each of the printer's inks: a wedge of each, and one of total ink.
void write_calibration_chart(int fd, const std::string& name, const Settings& settings);

}  // namespace pressfeed::rip
