#pragma once
#include <sys/random.h>

#include <cstdint>

#include "io/error.h"

namespace pressfeed::io {

/// From the kernel's generator, so that others cannot guess it.
inline std::uint64_t random_number() {
    std::uint64_t number = 0;
    check(getrandom(&number, sizeof number, 0), "getrandom");
    return number;
}

}  // namespace pressfeed::io
