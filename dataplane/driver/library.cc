#include <algorithm>
#include <thread>

#include "dataplane/driver/pressfeed_driver.h"
#include "dataplane/driver/ring_name.h"
#include "dataplane/ring/ring.h"
#include "io/error.h"
#include "io/net/local_socket.h"

using namespace pressfeed;
using namespace std::chrono_literals;
using dataplane::Clock;

struct pf_ring {
    io::Descriptor socket;  // Nothing more is sent on it. Each side learns of the other's death by it.
    dataplane::Ring ring;
    dataplane::BandNumber band = 0;  // The one being read.
    dataplane::Rows rows{};          // All of that band's, or none before it has come.
    std::uint32_t taken = 0;
    Clock::time_point arrived{};
};

namespace {

static_assert(PF_MAX_INKS == dataplane::kMaxInks);

thread_local std::string last_error;

/// No exception may reach a C caller.
template <typename Call>
pf_status guarded(Call call) {
    try {
        return call();
    } catch (const std::exception& error) {
        last_error = error.what();
        return PF_FAILED;
    }
}

Clock::time_point deadline_after(std::int64_t timeout_us) {
    constexpr std::int64_t kCentury = std::chrono::microseconds(std::chrono::years(100)).count();
    return Clock::now() +
           std::chrono::microseconds(timeout_us < 0 ? kCentury : std::min(timeout_us, kCentury));
}

/// Empty on timeout. A killed pressfeed cannot mark its ring, so the socket is looked at between waits.
std::optional<dataplane::Ring::Published> wait_for(pf_ring& self, dataplane::BandNumber band,
                                                   Clock::time_point deadline) {
    while (true) {
        const auto published = self.ring.wait_for(band, std::min(deadline, Clock::now() + 20ms));
        if (!published && io::wait_readable({self.socket.get()}, 0ms) >= 0)
            self.ring.fail("pressfeed ended unexpectedly");
        self.ring.throw_if_failed();
        if (published || Clock::now() >= deadline) return published;
    }
}

}  // namespace

pf_status pf_attach(const char* name, int64_t timeout_us, pf_ring** ring) {
    *ring = nullptr;
    return guarded([&] {
        for (const Clock::time_point deadline = deadline_after(timeout_us);;
             std::this_thread::sleep_for(2ms)) {
            io::Descriptor socket = io::connect_local(dataplane::ring_socket_name(name));
            // The door answers with the ring once the job may start, or hangs up if it has a driver already.
            const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
            if (socket && io::wait_readable({socket.get()},
                                            std::clamp<std::chrono::milliseconds>(left, 50ms, 1h)) >= 0) {
                if (io::Descriptor memory = io::receive_descriptor(socket)) {
                    *ring = new pf_ring{std::move(socket),
                                        dataplane::Ring(io::Memory::attach(std::move(memory)))};
                    return PF_OK;
                }
            }
            if (Clock::now() >= deadline) return PF_TIMEOUT;
        }
    });
}

void pf_detach(pf_ring* ring) { delete ring; }

void pf_job(const pf_ring* ring, pf_job_info* job) {
    const dataplane::Layout& layout = ring->ring.layout();
    *job = {layout.total_bytes(),
            static_cast<uint32_t>(layout.pages().size()),
            static_cast<uint32_t>(layout.inks().size()),
            {},
            {}};
    for (std::size_t ink = 0; ink < job->inks; ++ink) {
        job->ink_names[ink] = layout.inks()[ink].name.data();
        job->ink_bits[ink] = layout.inks()[ink].bits;
    }
}

pf_status pf_page(const pf_ring* ring, uint32_t page, pf_page_info* info) {
    return guarded([&] {
        const dataplane::Layout& layout = ring->ring.layout();
        if (page >= layout.pages().size()) io::fail("the job has no page {}", page);
        const dataplane::PageFormat& format = layout.pages()[page];
        *info = {format.width, format.height, format.x_dpi, format.y_dpi, {}};
        for (std::size_t ink = 0; ink < layout.inks().size(); ++ink)
            info->row_bytes[ink] = row_bytes_of(format, layout.inks()[ink]);
        return PF_OK;
    });
}

void pf_fill(const pf_ring* ring, pf_fill_level* level) {
    *level = {ring->ring.fill(), ring->ring.size().depth};
}

pf_status pf_wait_until_full(pf_ring* ring, int64_t timeout_us) {
    return guarded([&] {
        const Clock::time_point deadline = deadline_after(timeout_us);
        const std::uint32_t depth = ring->ring.size().depth;
        for (auto band = ring->band; band < std::min(ring->band + depth, ring->ring.layout().band_count());
             ++band) {
            if (!wait_for(*ring, band, deadline)) return PF_TIMEOUT;
        }
        ring->ring.touch(depth);  // So that reading takes no page faults.
        return PF_OK;
    });
}

pf_status pf_read(pf_ring* ring, uint32_t max_rows, int64_t timeout_us, pf_rows* rows) {
    return guarded([&] {
        pf_ring& self = *ring;
        const dataplane::Layout& layout = self.ring.layout();
        self.ring.throw_if_failed();
        if (self.taken == self.rows.count) {
            if (self.taken > 0) self.ring.release(self.band++);
            self.taken = self.rows.count = 0;
            if (self.band == layout.band_count()) return PF_END_OF_JOB;
            const auto published = wait_for(self, self.band, deadline_after(timeout_us));
            if (!published) return PF_TIMEOUT;
            self.rows = layout.rows(self.band, self.ring.slot(published->slot).data());
            self.arrived = published->at;
        }
        const std::uint32_t left = self.rows.count - self.taken;
        const dataplane::Rows part =
            self.rows.part(self.taken, max_rows == PF_WHOLE_BAND ? left : std::min(left, max_rows));
        self.taken += part.count;
        *rows = {part.page,
                 part.first,
                 part.count,
                 part.first + part.count == layout.pages()[part.page].height ? 1U : 0U,
                 std::chrono::nanoseconds(self.arrived.time_since_epoch()).count(),
                 {}};
        for (std::size_t ink = 0; ink < layout.inks().size(); ++ink)
            rows->planes[ink] = part.planes[ink].data();
        return PF_OK;
    });
}

void pf_fail(pf_ring* ring, const char* reason) {
    guarded([&] {
        ring->ring.fail(fmt::format("the driver failed: {}", reason));
        return PF_OK;
    });
}

void pf_report_underrun(pf_ring* ring, uint32_t page, uint32_t row) {
    guarded([&] {
        ring->ring.fail_for_underrun(page, row);
        return PF_OK;
    });
}

const char* pf_error(void) { return last_error.c_str(); }
