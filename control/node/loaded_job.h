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

/// Is quick, and opens nothing yet.
std::unique_ptr<LoadedJob> load_job(const wire::Job& job, std::size_t threads);

}  // namespace pressfeed::control
