#pragma once
#include <vector>

#include "rip/settings.h"
#include "rip/tone.h"

namespace pressfeed::rip {

/// The total ink limit. Where a pixel is over it, the inks are scaled down together until they fit.
/// Black is kept, since it gives the most density for its ink.
class InkLimit {
public:
    InkLimit(const Settings& settings, InkSet used);

    void apply(const InkRows& rows, std::size_t count) const;

    struct Counted {
        int ink;
        float weight;         // Makes every ink's solid the same.
        std::uint16_t rough;  // Of 65536: makes it kRoughSolid.
    };
    static constexpr int kRoughSolid = 2000;
    struct Terms {
        std::vector<Counted> inks;  // Black is first, if it is kept.
        std::size_t kept = 0;
        float limit = 0;
        Tone rough_limit = 0;  // No pixel at or under this is over the limit.
    };

private:
    Terms terms_;
};

}  // namespace pressfeed::rip
