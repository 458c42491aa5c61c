#pragma once
#include <map>
#include <thread>

#include "control/node/consumer_stream.h"
#include "control/node/identity.h"
#include "control/node/keeper.h"
#include "control/printer/printer.h"

namespace pressfeed::control {

struct ConsumerOptions : NodeOptions {
    // If it serves others.
    wire::Job own;  // Its format, folder and driver.
    PrinterRequest printer;
    std::uint64_t printer_kind = 0;
    CacheOptions cache;
    std::vector<std::string> pools;
};

/// Keeps a ring for each stream, pulls bands into it, and drains it on a thread of the stream's own.
class Consumer {
public:
    Consumer(const Network& network, const ConsumerOptions& options);
    Consumer(const Consumer&) = delete;
    Consumer& operator=(const Consumer&) = delete;
    ~Consumer();

    /// Fails the job that is printing, and gives back the next.
    void stop() { leaving_ = true; }
    [[nodiscard]] Link& link() { return link_; }
    [[nodiscard]] const Dismissal& dismissal() const { return dismissal_; }

private:
    void talk();
    void leave(wire::Register& facts);
    void obey(const wire::Message& command);
    void reserve(std::uint64_t id, wire::Reserve order);
    void discard(std::uint64_t id);
    void describe(const wire::Message& command);

    ConsumerOptions options_;
    Link link_;
    ConsumerStream::Shared shared_;
    std::optional<Keeper> keeper_;
    io::Doorbell stop_;
    Dismissal dismissal_;
    std::atomic<bool> leaving_ = false;
    std::map<std::uint64_t, std::unique_ptr<ConsumerStream>> streams_;
    io::Background ending_;
    std::jthread talker_;
};

}  // namespace pressfeed::control
