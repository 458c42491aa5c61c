#pragma once
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "dataplane/transport/transport.h"

namespace pressfeed::dataplane {

/// A band that a producer has on offer, and the slot that the scheduler chose for it.
struct Delivery {
    Ticket ticket = 0;
    BandNumber band = 0;
    Slot slot = 0;
    std::optional<std::uint64_t> checksum;  // Absent only if the band was rendered in this process.
    std::size_t packed_bytes = 0;           // 0 if it is not compressed.
    bool stale = false;
};

/// In the order of the control protocol's Expelled.Outcome.
enum class Outcome {
    published,
    duplicate,  // Another attempt at the band came first.
    corrupt,
    lost,
};

/// The only way into a ring: pulls a band, checks it and publishes it once.
class Intake final : public PullObserver, public std::enable_shared_from_this<Intake> {
public:
    /// Called from any thread, one call at a time, and before a reader can see the band.
    using Report = std::function<void(Ticket, Outcome, const std::string& problem)>;

    Intake(std::shared_ptr<Ring> ring, Report report) : ring_(std::move(ring)), report_(std::move(report)) {}

    void pull(Receiver& receiver, const std::string& address, const Delivery& delivery);

    struct Contents {
        BandNumber released = 0;
        std::map<BandNumber, Slot> bands;
        std::vector<Slot> busy;
    };
    /// Nothing that is under way will be published.
    Contents begin_round(std::uint64_t round);

private:
    void pulled(Ticket ticket, const std::string& problem) override;
    [[nodiscard]] bool intact(const Delivery& delivery) const;

    std::shared_ptr<Ring> ring_;
    Report report_;
    std::mutex mutex_;
    std::vector<Delivery> open_;
};

}  // namespace pressfeed::dataplane
