#include "dataplane/driver/simulator.h"

#include <barrier>
#include <numeric>
#include <optional>
#include <random>
#include <thread>

#include "dataplane/drain/pacer.h"
#include "dataplane/driver/pressfeed_driver.h"
#include "io/checksum.h"
#include "io/error.h"

namespace pressfeed::dataplane {
namespace {

/// Takes rows for all inks, on the caller's thread or on one for each ink.
class Heads {
public:
    Heads(std::size_t inks, bool threads) : sums_(inks), step_(static_cast<std::ptrdiff_t>(inks) + 1) {
        for (std::size_t ink = 0; threads && ink < inks; ++ink) {
            readers_.emplace_back([this, ink] {
                for (step_.arrive_and_wait(); rows_ != nullptr; step_.arrive_and_wait()) {
                    read(ink);
                    step_.arrive_and_wait();
                }
            });
        }
    }
    Heads(const Heads&) = delete;
    Heads& operator=(const Heads&) = delete;
    ~Heads() {
        rows_ = nullptr;
        if (!readers_.empty()) step_.arrive_and_wait();
    }

    void print(const pf_page_info& page, const pf_rows& rows) {
        page_ = &page;
        rows_ = &rows;
        for (std::size_t ink = 0; readers_.empty() && ink < sums_.size(); ++ink) read(ink);
        // One meeting starts the readers and the next finds them all done.
        for (int meeting = 0; !readers_.empty() && meeting < 2; ++meeting) step_.arrive_and_wait();
    }

    std::vector<std::uint64_t> take_hashes() {
        std::vector<std::uint64_t> hashes;
        for (io::RunningChecksum& sum : sums_) hashes.push_back(sum.take());
        return hashes;
    }

private:
    void read(std::size_t ink) { sums_[ink].add({rows_->planes[ink], rows_->count * page_->row_bytes[ink]}); }

    std::vector<io::RunningChecksum> sums_;
    const pf_page_info* page_ = nullptr;
    const pf_rows* rows_ = nullptr;
    std::barrier<> step_;
    std::vector<std::jthread> readers_;
};

pf_status require(pf_status status) {
    if (status == PF_FAILED) throw std::runtime_error(pf_error());
    return status;
}

class Simulation {
public:
    Simulation(const SimulatedDriver& driver, pf_ring* ring, DriverAccount& account)
        : driver_(driver), ring_(ring), account_(account) {
        pf_job(ring, &job_);
        account.inks.assign(job_.ink_names, job_.ink_names + job_.inks);
    }

    void run() {
        Heads heads(job_.inks, driver_.press);
        require(pf_wait_until_full(ring_, PF_FOREVER));
        const Clock::time_point start = Clock::now();
        if (driver_.rate > 0) pacer_.emplace(driver_.rate, start);
        for (std::uint32_t index = 0; index < job_.pages; ++index) {
            pf_page_info page{};
            require(pf_page(ring_, index, &page));
            const std::size_t row_bytes =
                std::accumulate(page.row_bytes, page.row_bytes + job_.inks, std::size_t{0});
            for (std::uint32_t row = 0; row < page.height;) {
                const pf_rows rows = read(index, row, row_bytes);
                heads.print(page, rows);
                row += rows.count;
                account_.bytes += rows.count * row_bytes;
                pause(rows.count * row_bytes);
                account_.seconds = std::chrono::duration<double>(Clock::now() - start).count();
            }
            account_.pages.push_back({page.width, page.height, heads.take_hashes()});
        }
        pf_rows none{};
        require(pf_read(ring_, PF_WHOLE_BAND, 0, &none));
    }

private:
    pf_rows read(std::uint32_t page, std::uint32_t row, std::size_t row_bytes) {
        pf_rows rows{};
        if (!pacer_) {
            require(pf_read(ring_, PF_WHOLE_BAND, PF_FOREVER, &rows));
            return rows;
        }
        // The last pause lasted until these rows were due, so there is no time to wait for them.
        const pf_status status = require(pf_read(ring_, pacer_->run_rows(row_bytes), 0, &rows));
        if (status == PF_TIMEOUT ||
            Clock::time_point(std::chrono::nanoseconds(rows.arrived_ns)) > pacer_->next_due()) {
            account_.underrun = true;
            pf_report_underrun(ring_, page, row);
            require(pf_read(ring_, 1, 0, &rows));
        }
        return rows;
    }

    void pause(std::size_t bytes_taken) {
        pf_fill_level fill{};
        pf_fill(ring_, &fill);
        pending_low_ = std::min(pending_low_, static_cast<double>(fill.bands) / fill.depth);
        // A low counts once the ring has risen again, which leaves out its emptying at the job's end.
        if (fill.bands > last_fill_) account_.lowest_fill = pending_low_;
        last_fill_ = fill.bands;

        if (pacer_) pacer_->take(bytes_taken);
        const Clock::time_point due = pacer_ ? pacer_->next_due() : Clock::now();
        const auto late = std::uniform_int_distribution<std::int64_t>(0, driver_.jitter.count())(random_);
        std::this_thread::sleep_until(due + std::chrono::microseconds(late));
    }

    const SimulatedDriver& driver_;
    pf_ring* ring_;
    DriverAccount& account_;
    pf_job_info job_{};
    std::optional<Pacer> pacer_;
    std::minstd_rand random_;
    double pending_low_ = 1;
    std::uint32_t last_fill_ = 0;
};

}  // namespace

DriverAccount simulate_driver(const SimulatedDriver& driver) {
    DriverAccount account;
    pf_ring* ring = nullptr;
    try {
        if (require(pf_attach(driver.ring.c_str(), driver.patience.count(), &ring)) == PF_TIMEOUT) {
            io::fail("no job came to the ring '{}'", driver.ring);
        }
        Simulation(driver, ring, account).run();
    } catch (const std::exception& error) {
        account.error = error.what();
    }
    pf_detach(ring);
    return account;
}

}  // namespace pressfeed::dataplane
