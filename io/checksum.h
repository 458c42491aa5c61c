#pragma once
#include <cstdint>
#include <memory>

#include "io/file/descriptor.h"

struct XXH3_state_s;

namespace pressfeed::io {

/// XXH3-64 with seed 0, using the widest instructions that this processor has.
std::uint64_t checksum(ConstBytes bytes);

/// The same, of bytes that come in pieces.
class RunningChecksum {
public:
    RunningChecksum();
    void add(ConstBytes bytes);
    /// Returns the checksum so far, and starts again.
    std::uint64_t take();

private:
    struct Free {
        void operator()(XXH3_state_s* state) const;
    };
    std::unique_ptr<XXH3_state_s, Free> state_;
};

}  // namespace pressfeed::io
