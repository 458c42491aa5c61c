#include "io/checksum.h"

#ifdef __x86_64__
#include <xxh_x86dispatch.h>  // Replaces the functions below with ones that choose at run time.
#else
#include <xxhash.h>
#endif

namespace pressfeed::io {

std::uint64_t checksum(ConstBytes bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

RunningChecksum::RunningChecksum() : state_(XXH3_createState()) {
    if (!state_) throw std::bad_alloc();
    XXH3_64bits_reset(state_.get());
}

void RunningChecksum::add(ConstBytes bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }

std::uint64_t RunningChecksum::take() {
    const std::uint64_t value = XXH3_64bits_digest(state_.get());
    XXH3_64bits_reset(state_.get());
    return value;
}

void RunningChecksum::Free::operator()(XXH3_state_s* state) const { XXH3_freeState(state); }

}  // namespace pressfeed::io
