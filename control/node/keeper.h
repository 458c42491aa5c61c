#pragma once
#include "control/blocks/cache.h"
#include "control/protocol/link.h"
#include "io/thread/background.h"

namespace pressfeed::control {

/// Holds the inputs of a consumer's jobs on its disk, and serves them to producers. It pins each with a hard
/// link, so that other nodes on its host leave it there even while the consumer is down. One thread uses it,
/// and is never kept waiting.
class Keeper {
public:
    Keeper(Link& link, const std::string& host, CacheOptions options, const std::string& name);
    Keeper(const Keeper&) = delete;
    Keeper& operator=(const Keeper&) = delete;
    ~Keeper();

    [[nodiscard]] std::string address() const { return server_.address(); }
    /// Answers with Kept once they are whole, and on the disk.
    void obey(std::uint64_t job, const wire::Keep& order);
    void list_jobs(wire::Register& facts) const;

private:
    struct Holding {
        explicit Holding(const std::string& source) : client(source) {}

        BlockClient client;
        std::atomic<bool> released = false;
        std::vector<std::shared_ptr<CachedInput>> inputs;
    };

    void fetch(std::uint64_t job, const wire::Keep& order, Holding& holding);

    [[nodiscard]] std::filesystem::path pins_of(std::uint64_t job) const {
        return pins_ / std::to_string(job);
    }
    void unpin(std::uint64_t job) const;

    Link& link_;
    const std::filesystem::path pins_;
    InputCache cache_;
    std::map<std::uint64_t, std::shared_ptr<Holding>> held_;
    io::Background fetching_;
    BlockServer server_;
};

}  // namespace pressfeed::control
