#pragma once
#include "rip/document/studio.h"
#include "rip/source/source.h"

namespace pressfeed::rip::document {

// Each starts the drawings that it needs, and gives readers of their rows.

/// A whole page or a backdrop: grey, or CMYK and then its spots and alpha, padded as Pixels has them.
MakeReader draw_layer(Studio& studio, const Input& input, Drawing drawing, Studio::Reading reading,
                      bool alpha);
/// These readers know their cover.
MakeReader draw_overlay(Studio& studio, const Input& input, Drawing drawing, Studio::Reading reading,
                        const Cut& cut);

/// How a solid of each of the drawing's spots looks, in its CMYK.
std::vector<Spot> draw_swatches(Studio& studio, const Input& input, Drawing drawing);

}  // namespace pressfeed::rip::document
