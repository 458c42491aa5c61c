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
    /// Those that have come up since the last call.
    virtual std::vector<std::string> take_warnings() { return {}; }
};

/// A job whose bands are rendered when they are asked for, while its next pages are got ready.
class RenderedJob : public LoadedJob {
public:
    /// The pages that will be asked for, in order. At first they are all that other producers do not own.
    [[nodiscard]] virtual std::vector<std::uint32_t> sequence() const = 0;
    /// Changes those, while no band is being made.
    virtual void expect(std::vector<std::uint32_t> pages) = 0;
};

class JobInputs;

/// A producer's part in a job.
struct Role {
    std::size_t threads = 1;
    std::uint32_t rank = 0;  // See wire::Page::owner.
    JobInputs* inputs = nullptr;
    std::size_t most_in_flight = 1;
};

/// Is quick, and opens nothing yet. A job with copies renders each band once.
std::unique_ptr<LoadedJob> load_job(const wire::Job& job, Role role);

std::unique_ptr<RenderedJob> load_rendered_job(const wire::Job& job, Role role);
/// Finds out which pages could not be drawn at the job's rate, and renders them before the press starts.
std::unique_ptr<LoadedJob> load_spooled_job(const wire::Job& job, Role role);

/// For a page whose rows have at least 8 bytes.
std::unique_ptr<LoadedJob> load_pattern_job();

}  // namespace pressfeed::control
