#pragma once
#include "dataplane/band/layout.h"

namespace pressfeed::test {

/// One page of one 8-bit ink, in `bands` bands of one row.
inline dataplane::Layout row_bands(std::uint32_t bands, std::uint32_t band_bytes) {
    return {{{{"Black"}, 8}}, {{band_bytes, bands, 600, 600}}, band_bytes};
}

}  // namespace pressfeed::test
