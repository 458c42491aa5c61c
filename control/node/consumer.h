#pragma once
#include <map>
#include <set>
#include <thread>

#include "control/node/identity.h"
#include "control/node/keeper.h"
#include "control/node/turnstile.h"
#include "control/printer/printer.h"

namespace pressfeed::control {

struct ConsumerOptions : NodeOptions {
    // If it serves others.
    wire::Job own;  // Its format, folder and driver.
    PrinterRequest printer;
    CacheOptions cache;
};

/// Keeps a ring for each stream, pulls bands into it, and drains it on a thread of the stream's own.
class Consumer {
public:
    Consumer(const Network& network, const ConsumerOptions& options);
    Consumer(const Consumer&) = delete;
    Consumer& operator=(const Consumer&) = delete;
    ~Consumer();

    /// Rings if it has been refused.
    [[nodiscard]] const io::Doorbell& dismissed() const { return dismissed_; }
    [[nodiscard]] std::string refusal() const { return refusals_ >= kMostRefusals ? refusal_ : ""; }

private:
    class Stream;

    void talk();
    void obey(const wire::Message& command);
    void reserve(std::uint64_t id, const wire::Reserve& order);
    [[nodiscard]] wire::Job as_ours(wire::Job job) const;
    void describe(const wire::Message& command);

    ConsumerOptions options_;
    Link link_;
    std::unique_ptr<dataplane::Receiver> local_receiver_;
    std::unique_ptr<dataplane::Receiver> receiver_;
    std::optional<Keeper> keeper_;
    Turnstile turnstile_;
    io::Doorbell stop_;
    io::Doorbell dismissed_;
    std::atomic<int> refusals_ = 0;
    std::string refusal_;
    std::map<std::uint64_t, std::unique_ptr<Stream>> streams_;
    std::jthread talker_;
};

}  // namespace pressfeed::control
