#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "control/node/loaded_job.h"
#include "control/protocol/job.h"
#include "dataplane/band/row_format.h"
#include "io/error.h"
#include "rip/renderer.h"

namespace pressfeed::control {
namespace {

/// Pages are opened when a band first needs them and closed when the job has moved on.
class ImageJob final : public LoadedJob {
public:
    ImageJob(const wire::Job& job, std::size_t threads)
        : job_(job),
          layout_(layout_of(job)),
          plan_(std::make_shared<rip::Plan>(settings_of(job.printer()))),
          threads_(threads) {}

    void prepare() override { make(0, {0, 0, 0, 0}, nullptr); }

    void make(std::size_t thread, const dataplane::BandPlace& band, std::uint8_t* out) override {
        const wire::Page& spec = job_.pages(static_cast<int>(band.page));
        try {
            Thread& mine = threads_[thread];
            if (!mine.renderer || mine.page->index != band.page) {
                mine.renderer.reset();
                mine.page = find_page(band.page);
                mine.renderer.emplace(open(*mine.page, spec));
                if (band.rows < spec.height()) open_ahead(band.page + 1);
            }
            if (band.rows > 0) render(*mine.renderer, band, out);
            if (mine.page->file->revision() != spec.revision())
                io::fail(
                    "the file changed while it was printing, or a producer has a copy with another time or "
                    "size");
        } catch (const std::exception& error) {
            io::fail("{}: {}", page_label(spec), error.what());
        }
    }

    void abandon() override {
        const std::lock_guard lock(mutex_);
        abandoned_ = true;
        for (const auto& [index, page] : pages_) page->file->abandon();
    }

private:
    struct OpenPage {
        std::uint32_t index = 0;
        std::shared_ptr<io::InputFile> file;
        std::mutex opening;  // Its own lock, so that threads open different pages at once.
        std::shared_ptr<const rip::Page> ready;
    };

    struct Thread {
        std::shared_ptr<OpenPage> page;
        std::optional<rip::Renderer> renderer;
    };

    void render(rip::Renderer& renderer, const dataplane::BandPlace& band, std::uint8_t* out) const {
        const dataplane::PageFormat& page = layout_.pages()[band.page];
        const std::vector<dataplane::Ink>& inks = layout_.inks();
        rip::Renderer::Planes planes{};
        for (std::size_t ink = 0; ink < inks.size(); ++ink) {
            planes[ink] = {out, static_cast<std::ptrdiff_t>(row_bytes_of(page, inks[ink]))};
            out = planes[ink].row(band.rows);
        }
        renderer.render(band.first_row, band.rows, planes);
        for (std::size_t ink = 0; ink < inks.size(); ++ink) {
            for (std::size_t y = 0; inks[ink].format != dataplane::RowFormat() && y < band.rows; ++y)
                format_row(inks[ink].format, packed_bytes_of(page, inks[ink]),
                           {planes[ink].row(y), planes[ink].row(y + 1)});
        }
    }

    std::shared_ptr<OpenPage> find_page(std::uint32_t index) {
        const std::lock_guard lock(mutex_);
        if (abandoned_) io::fail("cancelled");
        // Two pages stay, since this one may be opened ahead while a thread starts the last band of the
        // first.
        std::erase_if(pages_, [index](const auto& entry) {
            return entry.first + 2 < index && entry.second.use_count() == 1;
        });
        if (!pages_.contains(index)) {
            auto page = std::make_shared<OpenPage>();
            page->index = index;
            page->file = std::make_shared<io::InputFile>(job_.pages(static_cast<int>(index)).path());
            pages_[index] = page;
        }
        return pages_[index];
    }

    std::shared_ptr<const rip::Page> open(OpenPage& page, const wire::Page& spec) {
        const std::lock_guard lock(page.opening);
        if (!page.ready) {
            const rip::Placement placement = placement_of(spec);
            auto source =
                std::make_shared<rip::Source>(page.file, spec.image(), io::Turn::from_number(job_.turn()),
                                              spool_of(job_), revisits_rows(plan_->settings(), placement));
            page.ready = std::make_shared<rip::Page>(plan_, std::move(source), placement);
        }
        return page.ready;
    }

    // Some images are decoded whole before their first row, which would stall a press between pages.
    void open_ahead(std::uint32_t index) {
        const std::lock_guard lock(ahead_mutex_);
        if (index <= ahead_index_ || static_cast<int>(index) == job_.pages_size()) return;
        ahead_index_ = index;
        // A failure is left in the future: the band that needs the page will meet it again.
        ahead_ = std::async(std::launch::async,
                            [this, index] { open(*find_page(index), job_.pages(static_cast<int>(index))); });
    }

    const wire::Job job_;
    const dataplane::Layout layout_;
    std::shared_ptr<rip::Plan> plan_;
    std::vector<Thread> threads_;
    std::mutex mutex_;
    std::map<std::uint32_t, std::shared_ptr<OpenPage>> pages_;
    bool abandoned_ = false;
    std::mutex ahead_mutex_;
    std::uint32_t ahead_index_ = 0;
    std::future<void> ahead_;
};

}  // namespace

std::unique_ptr<LoadedJob> load_image_job(const wire::Job& job, std::size_t threads) {
    return std::make_unique<ImageJob>(job, threads);
}

}  // namespace pressfeed::control
