#pragma once
#include <thread>

#include "control/node/file_names.h"
#include "control/node/turnstile.h"
#include "control/protocol/link.h"
#include "dataplane/drain/drain.h"
#include "dataplane/driver/door.h"
#include "dataplane/transport/intake.h"

namespace pressfeed::control {

/// One stream's ring, and the thread that drains it. It sends Finished when its output is committed or
/// removed, and again in each later round. The thread that talks to the scheduler calls it, and is never kept
/// waiting.
class ConsumerStream {
public:
    /// What a consumer's streams share.
    struct Shared {
        Link& link;
        std::string transport;
        std::unique_ptr<dataplane::Receiver> local_receiver;
        std::unique_ptr<dataplane::Receiver> receiver;
        Turnstile turnstile;
        std::optional<FileNames> names;  // If jobs come from others.
    };

    ConsumerStream(Shared& shared, std::uint64_t id, const wire::Reserve& order);
    ConsumerStream(const ConsumerStream&) = delete;
    ConsumerStream& operator=(const ConsumerStream&) = delete;
    ~ConsumerStream() { discard(); }

    void begin_round(std::uint64_t round);
    void pull(const wire::Expel& order);
    void go() { shared_.turnstile.admit(place_); }
    void start();
    void withdraw();
    void fail(const std::string& reason);
    void repeat_account();
    /// Ends it without another word, since a new stream may have its id.
    void discard();

    const std::uint64_t band_bytes;

private:
    void run();
    void drain(wire::Finished& account);
    dataplane::Clock::time_point await_turn(wire::Finished& account,
                                            std::optional<dataplane::DriverDoor>& door);
    /// What it says comes wholly before a round's Reserved, which then includes it, or wholly after.
    void tell(const std::function<void(wire::Message&)>& write);

    Shared& shared_;
    const std::uint64_t id_;
    const std::uint64_t ring_id_;
    wire::Job spec_;  // The drain's.
    std::shared_ptr<dataplane::Ring> ring_;
    std::shared_ptr<dataplane::Intake> intake_;
    Turnstile::Place place_;
    std::uint64_t released_bytes_ = 0;
    std::atomic<std::uint64_t> link_bytes_{0};
    std::atomic<bool> remote_ = false;
    std::atomic<bool> withdrawn_ = false;
    std::atomic<bool> may_start_;
    io::Doorbell news_;  // Of those two, or of a failure.
    dataplane::DrainTimes times_;
    std::mutex telling_;
    std::uint64_t round_ = 0;
    std::optional<wire::Ready> ready_;
    bool begun_ = false;
    bool discarded_ = false;
    std::optional<wire::Finished> account_;
    std::jthread thread_;
};

}  // namespace pressfeed::control
