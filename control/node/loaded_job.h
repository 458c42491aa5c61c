#pragma once
#include <memory>

#include "control/messages.pb.h"
#include "dataplane/band/layout.h"

namespace pressfeed::control {

/// What a producer needs in order to make any band of one job.
class LoadedJob {
public:
    virtual ~LoadedJob() = default;
    /// Does the work that the first band would otherwise wait for.
    virtual void prepare() = 0;
    /// Threads call this at once, each with its own number. Errors name the file.
    virtual void make(std::size_t thread, const dataplane::BandPlace& band, std::uint8_t* out) = 0;
    /// Makes calls that are under way end soon.
    virtual void abandon() = 0;
};

/// Is quick, and opens nothing yet. A job with copies renders each band once.
std::unique_ptr<LoadedJob> load_job(const wire::Job& job, std::size_t threads);

std::unique_ptr<LoadedJob> load_image_job(const wire::Job& job, std::size_t threads);

/// For a page whose rows, all inks together, have kPatternRowBytes.
std::unique_ptr<LoadedJob> load_pattern_job();
constexpr std::size_t kPatternRowBytes = 4096;

}  // namespace pressfeed::control
