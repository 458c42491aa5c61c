#pragma once
#include <condition_variable>
#include <functional>
#include <thread>

#include "control/journal/journal.h"

namespace pressfeed::control {

/// Stores records on a thread of its own, in order, all that have gathered at once. It tries until it
/// succeeds, since a full disk or an absent etcd member may come right.
class JournalWriter {
public:
    JournalWriter(Journal& journal, std::function<void(const std::string&)> log);

    void add(std::vector<wire::Record>& records);
    /// How many have been stored.
    [[nodiscard]] std::uint64_t stored() const { return stored_; }
    /// Why the last try failed, if it did.
    [[nodiscard]] std::string trouble();
    /// Rings when that has grown.
    [[nodiscard]] const io::Doorbell& progress() const { return progress_; }

private:
    void write(const std::stop_token& stop);

    Journal& journal_;
    std::function<void(const std::string&)> log_;
    std::mutex mutex_;
    std::condition_variable_any added_;
    std::vector<wire::Record> waiting_;
    std::string trouble_;
    std::atomic<std::uint64_t> stored_ = 0;
    io::Doorbell progress_;
    std::jthread thread_;
};

}  // namespace pressfeed::control
