#pragma once
#include <future>

#include "control/blocks/cache.h"
#include "control/tuning/stage.h"

namespace pressfeed::control {

/// A job's files, as a producer gets at them. Any thread may use it.
class JobInputs {
public:
    /// Without a `cache`, the producer is part of the command that made the job, and opens its paths.
    JobInputs(const wire::Job& job, InputCache* cache)
        : inputs_(job.inputs().begin(), job.inputs().end()),
          cache_(cache),
          client_(job.source()),
          alone_(job.producers() <= 1) {}

    /// Only what is read of it is fetched, unless it is a PDF. This outlives the file.
    std::shared_ptr<io::InputFile> open(const wire::Page& page);
    /// Makes its printer whole.
    void complete(wire::Job& job);
    void abandon() { client_.abandon(); }
    /// True if this producer could not get at something that another might.
    [[nodiscard]] bool failed() const { return failed_; }

    /// Queued, it fetches what follows each read while that is being rendered. Finish it before this is
    /// destroyed.
    Stage fetching{"fetch", 8};

private:
    template <typename Action>
    auto noting_failure(Action action);
    void fetch(const std::shared_ptr<CachedInput>& cached, std::uint64_t offset, std::uint64_t size);
    /// If it is `ahead`, nothing needs the block yet, and it may be left.
    std::shared_future<Block> live_block(const wire::Input& input, std::uint64_t number, bool ahead);
    void read_live(const wire::Input& input, std::uint64_t offset, io::Bytes out);

    const std::vector<wire::Input> inputs_;
    InputCache* cache_;
    BlockClient client_;
    const bool alone_;  // No other producer will be asked for what follows a read.
    std::atomic<bool> failed_ = false;
    std::mutex mutex_;
    // Of a live input. Bands share those at their edges.
    std::list<std::pair<std::uint64_t, std::shared_future<Block>>> recent_;
};

}  // namespace pressfeed::control
