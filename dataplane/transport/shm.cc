#include "dataplane/transport/shm.h"

namespace pressfeed::dataplane {
namespace {

class ShmOutlet final : public Outlet {
public:
    explicit ShmOutlet(const std::string& address)
        : ring_(Ring::attach(address)), ours_(ring_->address() == address) {
        if (!ours_) ring_->touch(ring_->size().depth);
    }

    bool enter(Slot slot, std::uint64_t round) override { return ring_->enter(slot, round); }
    void leave(Slot slot) override { ring_->leave(slot); }
    Bytes begin(Ticket /*ticket*/, Slot slot) override { return ring_->open_slot(slot); }
    void offer(Ticket ticket, Slot slot, std::size_t /*bytes*/) override { ring_->seal(slot, ticket); }
    void withdraw(Ticket /*ticket*/) override {}
    [[nodiscard]] bool stays_in_process() const override { return ours_; }

private:
    std::shared_ptr<Ring> ring_;
    bool ours_;
};

class ShmSender final : public Sender {
public:
    [[nodiscard]] std::string address() const override { return {}; }
    std::unique_ptr<Outlet> open(const std::string& ring_address, std::size_t /*band_bytes*/,
                                 std::size_t /*depth*/) override {
        return std::make_unique<ShmOutlet>(ring_address);
    }
    [[nodiscard]] const io::Placement& placement() const override { return placement_; }

private:
    io::Placement placement_ = io::place_near(std::nullopt);
};

class ShmReceiver final : public Receiver {
public:
    void pull(const std::string& /*address*/, Pull pull) override { pull.observer->pulled(pull.ticket, {}); }
    [[nodiscard]] TransportStats stats() const override { return {.zero_copy = true}; }
    [[nodiscard]] const io::Placement& placement() const override { return placement_; }

private:
    io::Placement placement_ = io::place_near(std::nullopt);
};

}  // namespace

std::unique_ptr<Sender> make_shm_sender() { return std::make_unique<ShmSender>(); }
std::unique_ptr<Receiver> make_shm_receiver() { return std::make_unique<ShmReceiver>(); }

}  // namespace pressfeed::dataplane
