#pragma once
#include "rip/document/document.pb.h"
#include "rip/settings.h"

namespace pressfeed::rip::document {

/// The CMYK that pages are drawn in: their output intent's, else the printer's, else the built-in profile's.
/// From there they go to the printer's inks as any CMYK image does.
struct WorkingSpace {
    /// Throws if the output intent is not a profile.
    WorkingSpace(const Setup& setup, const Settings& settings);

    Request::Colour colour;
    ProfileBytes profile;  // What Pixels is to say of the drawn CMYK.
    bool direct = false;   // Its four colours are inks as they stand.
};

}  // namespace pressfeed::rip::document
