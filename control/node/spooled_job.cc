#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <map>
#include <mutex>
#include <set>

#include "control/node/loaded_job.h"
#include "control/protocol/job.h"
#include "dataplane/band/packing.h"
#include "io/error.h"
#include "io/file/input_file.h"
#include "io/file/staging_folder.h"
#include "io/memory/memory.h"
#include "io/thread/account.h"

namespace pressfeed::control {
namespace {

using Clock = std::chrono::steady_clock;
using Pages = std::vector<std::uint32_t>;

// Of the time that the press takes over them, pages may take this share. The rest is for the consumer, and
// for bad luck.
constexpr double kTimeShare = 0.6;

/// Pages are ranked by their weight for each byte. A few are rendered against the clock, ever further down
/// the ranking, until some keep up. All that rank above those are spooled.
class SpooledJob final : public LoadedJob {
public:
    SpooledJob(const wire::Job& job, Role role)
        : job_(job), layout_(layout_of(job)), threads_(role.threads), live_(load_rendered_job(job, role)) {}

    void prepare() override {
        const Pages all = live_->sequence();
        Pages ranked;
        std::ranges::copy_if(all, std::back_inserter(ranked),
                             [&](std::uint32_t page) { return spec(page).has_drawn(); });
        std::ranges::stable_sort(ranked, std::greater(), [&](std::uint32_t page) {
            return (spec(page).drawn().weight() + 10) / bytes_of({page});
        });
        std::size_t slow = 0;
        while (slow < ranked.size() &&
               !keep_up({ranked.begin() + std::ptrdiff_t(slow),
                         ranked.begin() + std::ptrdiff_t(std::min(slow + 2 * threads_, ranked.size()))}))
            slow = std::min(2 * slow + 1, ranked.size());
        ranked.resize(slow);
        std::ranges::sort(ranked);
        if (slow > 0) spool(ranked);
        Pages rest;
        std::ranges::set_difference(all, ranked, std::back_inserter(rest));
        live_->expect(rest);
        live_->prepare();
    }

    void make(std::size_t thread, const dataplane::BandPlace& band, std::uint8_t* out) override {
        const auto kept = kept_.find({band.page, band.first_row});
        if (kept == kept_.end()) return live_->make(thread, band, out);
        io::naming("the job's spool", [&] {
            file_->read(kept->second.first, {out, kept->second.second});
            if (!dataplane::unpack_band({out, band.bytes}, kept->second.second)) io::fail("it is damaged");
        });
    }

    void abandon() override { live_->abandon(); }

    std::vector<std::string> take_warnings() override {
        std::vector<std::string> warnings = live_->take_warnings();
        if (const std::size_t pages = spooled_.exchange(0); pages > 0)
            warnings.push_back(fmt::format(
                "{} page(s) could not be drawn at this rate, and were spooled before the start", pages));
        return warnings;
    }

private:
    [[nodiscard]] const wire::Page& spec(std::uint32_t page) const {
        return job_.pages(static_cast<int>(page));
    }

    [[nodiscard]] double bytes_of(const Pages& pages) const {
        double bytes = 0;
        for (const std::uint32_t page : pages)
            bytes += static_cast<double>(layout_.row_bytes(page)) * spec(page).height();
        return bytes;
    }

    /// Makes the pages' bands on all threads, and gives up after `seconds`. True if it did not.
    bool make_all(const Pages& pages, double seconds,
                  const std::function<void(const dataplane::BandPlace&, io::Bytes)>& take = {}) {
        std::vector<dataplane::BandNumber> bands;
        for (const std::uint32_t page : pages) {
            for (auto band = layout_.first_band(page); band < layout_.first_band(page + 1); ++band)
                bands.push_back(band);
        }
        const Clock::time_point start = Clock::now();
        const auto in_time = [&] {
            return std::chrono::duration<double>(Clock::now() - start).count() <= seconds;
        };
        std::atomic<std::size_t> next = 0;
        const auto work = [&](std::size_t thread) {
            const io::Memory buffer(layout_.largest_band());
            const std::unique_ptr<void, std::function<void(void*)>> stop_others(
                this, [&](void*) { next = bands.size(); });
            for (std::size_t i = next++; i < bands.size() && in_time(); i = next++) {
                const dataplane::BandPlace band = layout_.place(bands[i]);
                make(thread, band, buffer.data());
                if (take) take(band, buffer.bytes().first(band.bytes));
            }
        };
        std::vector<std::future<void>> helpers;
        helpers.reserve(threads_);
        for (std::size_t thread = 0; thread < threads_; ++thread)
            helpers.push_back(std::async(std::launch::async, io::Charged(work), thread));
        for (std::future<void>& helper : helpers) helper.get();
        return in_time();
    }

    [[nodiscard]] double seconds_for(const Pages& pages) const {
        return bytes_of(pages) * std::max(job_.producers(), 1U) / job_.rate();
    }

    bool keep_up(const Pages& pages) {
        live_->expect(pages);
        // Starting an interpreter is no part of a page's time, and the ring makes up for a moment.
        const double grace = std::exchange(started_, true) ? 0 : 0.1;
        return make_all(pages, kTimeShare * seconds_for(pages) + grace * kTimeShare);
    }

    void spool(const Pages& pages) {
        io::StagingFolder& folder = folder_.emplace(rip::make_spool_folder(spool_of(job_)));
        const io::Descriptor file = folder.create("bands", 0);
        const std::string failure = folder.final_path("") + ": cannot spool the job";
        std::mutex mutex;
        std::uint64_t end = 0;
        decltype(kept_) kept;
        live_->expect(pages);
        make_all(pages, HUGE_VAL, [&](const dataplane::BandPlace& band, io::Bytes bytes) {
            bytes = bytes.first(dataplane::pack_band(bytes));
            std::unique_lock lock(mutex);
            const std::uint64_t offset = std::exchange(end, end + bytes.size());
            kept[{band.page, band.first_row}] = {offset, bytes.size()};
            lock.unlock();
            io::write_all_at(file.get(), offset, bytes, failure);
        });
        file_.emplace(fmt::format("/proc/self/fd/{}", file.get()));
        kept_ = std::move(kept);
        spooled_ = pages.size();

        const Pages first(pages.begin(), pages.begin() + std::min<std::ptrdiff_t>(std::ssize(pages), 8));
        // One slow try may be another program's doing.
        for (int tries = 0; tries < 2; ++tries) {
            if (make_all(first, seconds_for(first) + job_.reaction_seconds() / 2)) return;
        }
        io::fail("this job cannot hold its rate, even from the spool; nothing was printed");
    }

    const wire::Job job_;
    const dataplane::Layout layout_;
    const std::size_t threads_;
    std::unique_ptr<RenderedJob> live_;
    bool started_ = false;
    std::optional<io::StagingFolder> folder_;
    std::optional<io::InputFile> file_;
    /// By page and first row: an offset in the file, and a size.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<std::uint64_t, std::size_t>> kept_;
    std::atomic<std::size_t> spooled_ = 0;
};

}  // namespace

std::unique_ptr<LoadedJob> load_spooled_job(const wire::Job& job, Role role) {
    return std::make_unique<SpooledJob>(job, role);
}

}  // namespace pressfeed::control
