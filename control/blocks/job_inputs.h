#pragma once
#include <future>

#include "control/blocks/cache.h"

namespace pressfeed::control {

/// A job's files, as a producer gets at them. Any thread may use it.
class JobInputs {
public:
    /// Without a `cache`, the producer is part of the command that made the job, and opens its paths.
    JobInputs(const wire::Job& job, InputCache* cache)
        : inputs_(job.inputs().begin(), job.inputs().end()), cache_(cache), client_(job.source()) {}

    /// Only what is read of it is fetched, unless it is a PDF. This outlives the file.
    std::shared_ptr<io::InputFile> open(const wire::Page& page);
    /// Makes its printer whole.
    void complete(wire::Job& job);
    void abandon() { client_.abandon(); }
    /// True if this producer could not get at something that another might.
    [[nodiscard]] bool failed() const { return failed_; }

private:
    template <typename Action>
    auto noting_failure(Action action);
    Block live_block(const wire::Input& input, std::uint64_t number);

    const std::vector<wire::Input> inputs_;
    InputCache* cache_;
    BlockClient client_;
    std::atomic<bool> failed_ = false;
    std::mutex mutex_;
    std::list<std::pair<std::uint64_t, std::shared_future<Block>>>
        recent_;  // Of a live input. Bands share those at their edges.
};

}  // namespace pressfeed::control
