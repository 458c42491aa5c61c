#pragma once
#include "io/file/descriptor.h"
#include "rip/source/image.h"

namespace pressfeed::rip {

/// What a print needs from the image resources that Photoshop leaves in TIFF and JPEG files.
struct PhotoshopResources {
    struct Channel {
        Spot spot;
        bool selection = false;  // A saved selection, which is not ink.
    };

    /// Reads as far as the bytes make sense.
    explicit PhotoshopResources(io::ConstBytes bytes);

    Resolution resolution;
    std::vector<Channel> channels;  // Those after the colours.
};

}  // namespace pressfeed::rip
