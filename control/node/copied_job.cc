#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "control/node/loaded_job.h"
#include "control/protocol/job.h"
#include "io/error.h"
#include "io/file/staging_folder.h"
#include "io/memory/memory.h"

namespace pressfeed::control {
namespace {

/// Keeps each band of the first copy that this producer meets: in memory as far as that goes, then on disk.
class CopiedJob final : public LoadedJob {
public:
    CopiedJob(const wire::Job& one_copy, std::unique_ptr<LoadedJob> original)
        : layout_(layout_of(one_copy)),
          spool_(spool_of(one_copy)),
          paced_(one_copy.rate() > 0),
          original_(std::move(original)) {
        for (std::size_t page = 0; page < layout_.pages().size(); ++page)
            page_starts_.push_back(page_starts_.back() +
                                   layout_.row_bytes(page) * layout_.pages()[page].height);
    }

    void prepare() override {
        original_->prepare();
        held_bytes_ = std::min<std::uint64_t>(layout_.total_bytes(), spool_.memory);
        memory_ = io::Memory(held_bytes_);
        if (paced_) memory_.touch(held_bytes_);
        if (held_bytes_ == layout_.total_bytes()) return;
        const std::uint64_t bytes = layout_.total_bytes() - held_bytes_ + layout_.largest_band();
        folder_.emplace(rip::make_spool_folder(spool_)).require_space(bytes);
        file_ = folder_->create("copies", bytes);
        failure_ = folder_->final_path("") + ": cannot keep the first copy";
    }

    void make(std::size_t thread, const dataplane::BandPlace& place, std::uint8_t* out) override {
        dataplane::BandPlace band = place;
        band.page %= layout_.pages().size();
        const std::uint64_t offset = page_starts_[band.page] + band.first_row * layout_.row_bytes(band.page);
        if (!claim(offset)) return move(offset, {out, band.bytes}, false);
        try {
            original_->make(thread, band, out);
            move(offset, {out, band.bytes}, true);
        } catch (...) {
            settle(offset, false);
            throw;
        }
        settle(offset, true);
    }

    void abandon() override { original_->abandon(); }
    std::vector<std::string> take_warnings() override { return original_->take_warnings(); }

private:
    /// True if the band is this thread's to render. Otherwise it has been kept.
    bool claim(std::uint64_t offset) {
        std::unique_lock lock(mutex_);
        settled_.wait(lock, [&] { return !kept_.contains(offset) || kept_.at(offset); });
        return kept_.emplace(offset, false).second;
    }

    void settle(std::uint64_t offset, bool kept) {
        const std::lock_guard lock(mutex_);
        kept_[offset] = true;
        if (!kept) kept_.erase(offset);
        settled_.notify_all();
    }

    void move(std::uint64_t offset, io::Bytes band, bool keep) const {
        if (offset + band.size() <= held_bytes_) {
            std::copy_n(keep ? band.data() : memory_.data() + offset, band.size(),
                        keep ? memory_.data() + offset : band.data());
            return;
        }
        const auto at = static_cast<off_t>(offset + layout_.largest_band() - held_bytes_);
        const ssize_t moved = keep ? pwrite(file_.get(), band.data(), band.size(), at)
                                   : pread(file_.get(), band.data(), band.size(), at);
        if (io::check(moved, failure_) != std::ssize(band)) io::fail_system(failure_, ENOSPC);
    }

    const dataplane::Layout layout_;
    const rip::Spool spool_;
    const bool paced_;
    std::unique_ptr<LoadedJob> original_;
    std::vector<std::uint64_t> page_starts_{0};
    std::uint64_t held_bytes_ = 0;
    io::Memory memory_;
    std::optional<io::StagingFolder> folder_;
    io::Descriptor file_;
    std::string failure_;
    std::mutex mutex_;
    std::condition_variable settled_;
    std::map<std::uint64_t, bool> kept_;  // By offset. False while it is being rendered.
};

}  // namespace

std::unique_ptr<LoadedJob> load_job(const wire::Job& job, Role role) {
    if (job.pattern()) return load_pattern_job();
    // What fits the ring is ready before the press starts anyway.
    const bool spools = job.rate() > 0 && !job.setups().empty() &&
                        static_cast<double>(layout_of(job).total_bytes()) >
                            std::min(job.rate() * job.reaction_seconds(), 0x1p29);
    const auto load = [&](const wire::Job& spec) {
        return spools ? load_spooled_job(spec, role) : load_rendered_job(spec, role);
    };
    if (job.copies() <= 1) return load(job);
    wire::Job one_copy = job;
    const int pages = job.pages_size() / static_cast<int>(job.copies());
    one_copy.mutable_pages()->DeleteSubrange(pages, job.pages_size() - pages);
    one_copy.set_copies(1);
    return std::make_unique<CopiedJob>(one_copy, load(one_copy));
}

}  // namespace pressfeed::control
