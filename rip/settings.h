#pragma once
#include "rip/colour/profile.h"

namespace pressfeed::rip {

enum class Filter { nearest, bilinear };

/// What decides a job's drops, apart from its images and their printed sizes.
struct Settings {
    int bits = 2;  // 1, 2, 4 or 8
    ProfileBytes profile;
    Intent intent = Intent::relative;
    double ink_limit = 3.2;  // In solids, so 3.2 is 320%. At least 1.
    Filter filter = Filter::bilinear;
};

}  // namespace pressfeed::rip
