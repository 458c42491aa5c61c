#include "control/journal/writer.h"

#include <fmt/core.h>

#include "io/thread/threads.h"

namespace pressfeed::control {

JournalWriter::JournalWriter(Journal& journal, std::function<void(const std::string&)> log)
    : journal_(journal),
      log_(std::move(log)),
      thread_([this](const std::stop_token& stop) { write(stop); }) {}

void JournalWriter::add(std::vector<wire::Record>& records) {
    if (records.empty()) return;
    const std::lock_guard lock(mutex_);
    std::ranges::move(std::exchange(records, {}), std::back_inserter(waiting_));
    added_.notify_one();
}

std::string JournalWriter::trouble() {
    const std::lock_guard lock(mutex_);
    return trouble_;
}

void JournalWriter::write(const std::stop_token& stop) {
    io::name_thread("journal");
    std::vector<wire::Record> records;
    std::string problem;
    std::unique_lock lock(mutex_);
    while (added_.wait(lock, stop, [&] { return !waiting_.empty() || !records.empty(); })) {
        std::ranges::move(std::exchange(waiting_, {}), std::back_inserter(records));
        lock.unlock();
        try {
            journal_.store(records);
            stored_ += std::exchange(records, {}).size();
            progress_.ring();
            if (!std::exchange(problem, {}).empty()) log_("the journal can be written again");
        } catch (const std::exception& error) {
            if (std::exchange(problem, error.what()) != error.what())
                log_(fmt::format("no job is accepted or started for now: {}", problem));
            if (stop.stop_requested()) return;
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        }
        lock.lock();
        trouble_ = problem;
    }
}

}  // namespace pressfeed::control
