#include <cstring>

#include "control/node/loaded_job.h"

namespace pressfeed::control {
namespace {

/// Writes every byte, as cheaply as that can be done. No two neighbouring blocks are alike, so a block in
/// the wrong place or a slot left as it was fails the checksum.
class PatternJob final : public LoadedJob {
public:
    void prepare() override {}
    void abandon() override {}

    void make(std::size_t /*thread*/, const dataplane::BandPlace& band, std::uint8_t* out) override {
        std::uint64_t block = band.first_row;
        for (std::size_t at = 0; at < band.bytes; at += kPatternRowBytes, ++block) {
            std::memset(out + at, static_cast<int>(block % 251), kPatternRowBytes);
            std::memcpy(out + at, &block, sizeof block);
        }
    }
};

}  // namespace

std::unique_ptr<LoadedJob> load_pattern_job() { return std::make_unique<PatternJob>(); }

}  // namespace pressfeed::control
