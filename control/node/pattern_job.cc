#include <cstring>

#include "control/node/loaded_job.h"

namespace pressfeed::control {
namespace {

/// Writes every byte, as cheaply as that can be done. Neighbouring bands differ in every byte and some rows
/// carry their number, so a lost chunk or a slot left as it was fails the checksum.
class PatternJob final : public LoadedJob {
public:
    void prepare() override {}
    void abandon() override {}

    void make(std::size_t /*thread*/, const dataplane::BandPlace& band, std::uint8_t* out) override {
        // One long memset takes cache lines over without fetching them from the last reader's processor.
        std::memset(out, static_cast<int>(band.first_row % 251), band.bytes);
        for (std::uint64_t row = 0; row < band.rows; row += 16) {
            const std::uint64_t stamp = band.first_row + row;
            std::memcpy(out + row * (band.bytes / band.rows), &stamp, sizeof stamp);
        }
    }
};

}  // namespace

std::unique_ptr<LoadedJob> load_pattern_job() { return std::make_unique<PatternJob>(); }

}  // namespace pressfeed::control
