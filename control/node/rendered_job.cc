#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "control/blocks/job_inputs.h"
#include "control/node/loaded_job.h"
#include "control/protocol/job.h"
#include "dataplane/band/row_format.h"
#include "io/error.h"
#include "io/thread/account.h"
#include "rip/document/page_opener.h"

namespace pressfeed::control {
namespace {

/// The process keeps the tables of its last few printers, since making them takes longer than a small job
/// does.
std::shared_ptr<rip::Plan> plan_for(const wire::Printer& printer) {
    constexpr std::size_t kMostKept = 8;
    static std::mutex mutex;
    static std::list<std::pair<std::string, std::shared_ptr<rip::Plan>>> kept;
    std::string key = printer.SerializeAsString();
    const std::lock_guard lock(mutex);
    const auto known = std::ranges::find(kept, key, &decltype(kept)::value_type::first);
    if (known != kept.end()) kept.splice(kept.begin(), kept, known);
    if (known == kept.end())
        kept.emplace_front(std::move(key), std::make_shared<rip::Plan>(settings_of(printer)));
    if (kept.size() > kMostKept) kept.pop_back();
    return kept.front().second;
}

/// Pages are opened shortly before a band needs them, and closed when the job has moved on.
class OpenJob final : public RenderedJob {
public:
    OpenJob(const wire::Job& job, Role role)
        : job_(job),
          layout_(layout_of(job)),
          inks_(inks_of(job)),
          inputs_(*role.inputs),
          plan_(plan_for(job.printer())),
          interpreters_(role.threads),
          threads_(std::max(role.threads, role.most_in_flight)) {
        for (const std::uint32_t ink : inks_) wanted_.set(ink);
        if (!job.setups().empty())
            documents_.emplace(plan_, std::vector(job.setups().begin(), job.setups().end()), spool_of(job),
                               job.limits(), role.threads);
        std::vector<std::uint32_t> mine;
        for (int page = 0; page < job.pages_size(); ++page) {
            if (owner_of(job, page).value_or(role.rank) == role.rank) mine.push_back(page);
        }
        expect(std::move(mine));
    }

    [[nodiscard]] std::vector<std::uint32_t> sequence() const override { return sequence_; }

    void expect(std::vector<std::uint32_t> pages) override {
        ahead_ = {};
        ahead_position_ = 0;
        for (Thread& thread : threads_) thread.close();
        const std::lock_guard lock(mutex_);
        pages_.clear();
        sequence_ = std::move(pages);
        positions_.assign(job_.pages_size(), std::nullopt);
        for (std::size_t position = 0; position < sequence_.size(); ++position)
            positions_[sequence_[position]] = position;
    }

    void prepare() override {
        if (!sequence_.empty()) make(0, {sequence_[0], 0, 0, 0}, nullptr);
    }

    void make(std::size_t thread, const dataplane::BandPlace& band, std::uint8_t* out) override {
        const wire::Page& spec = job_.pages(static_cast<int>(band.page));
        io::naming(page_label(spec), [&] {
            Thread& mine = threads_[thread];
            if (!mine.renderer || mine.page->index != band.page) {
                mine.close();
                mine.page = find_page(band.page);
                mine.renderer.emplace(open(*mine.page), wanted_);
                if (band.rows < spec.height()) open_after(band.page);
            }
            if (band.rows > 0) render(*mine.renderer, band, out);
            if (!spec.has_input() && mine.page->file->revision() != spec.revision())
                io::fail("the file changed while it was printing");
        });
    }

    void abandon() override {
        const std::lock_guard lock(mutex_);
        abandoned_ = true;
        for (const auto& [index, page] : pages_) page->file->abandon();
        if (documents_) documents_->studio().abandon();
    }

    std::vector<std::string> take_warnings() override {
        return documents_ ? documents_->studio().take_warnings() : std::vector<std::string>();
    }

private:
    struct OpenPage {
        std::uint32_t index = 0;
        std::shared_ptr<io::InputFile> file;
        std::function<rip::Sheet()> open;
        std::mutex opening;  // Its own lock, so that threads open different pages at once.
        std::optional<rip::Sheet> ready;
    };

    struct Thread {
        void close() {
            renderer.reset();
            page.reset();
        }

        std::shared_ptr<OpenPage> page;
        std::optional<rip::Renderer> renderer;
    };

    void render(rip::Renderer& renderer, const dataplane::BandPlace& band, std::uint8_t* out) const {
        const dataplane::PageFormat& page = layout_.pages()[band.page];
        const std::vector<dataplane::Ink>& inks = layout_.inks();
        rip::Planes planes{};
        for (std::size_t ink = 0; ink < inks.size(); ++ink) {
            planes[inks_[ink]] = {out, static_cast<std::ptrdiff_t>(row_bytes_of(page, inks[ink]))};
            out = planes[inks_[ink]].row(band.rows);
        }
        renderer.render(band.first_row, band.rows, planes);
        for (std::size_t ink = 0; ink < inks.size(); ++ink) {
            for (std::size_t y = 0; inks[ink].format != dataplane::RowFormat() && y < band.rows; ++y)
                format_row(inks[ink].format, packed_bytes_of(page, inks[ink]),
                           {planes[inks_[ink]].row(y), planes[inks_[ink]].row(y + 1)});
        }
    }

    std::shared_ptr<OpenPage> find_page(std::uint32_t index) {
        const std::lock_guard lock(mutex_);
        if (abandoned_) io::fail("cancelled");
        const std::optional<std::size_t> position = positions_[index];
        // Two pages stay, since this one may be opened ahead while a thread starts the last band of the
        // first.
        std::erase_if(pages_, [&](const auto& entry) {
            const std::optional<std::size_t> other = positions_[entry.first];
            return (other && position ? *other + 2 < *position : entry.first + 2 < index) &&
                   entry.second.use_count() == 1;
        });
        begin(index);
        // So many that one slow page leaves the other interpreters enough to do.
        // They come in batches, since an interpreter reads the fonts once for all the pages that it knows of.
        const std::size_t batch = 8 * interpreters_ + 16;
        const std::size_t end =
            position ? std::min(io::round_up(*position + batch / 2, batch), sequence_.size()) : 0;
        for (std::size_t next = position.value_or(0) + 1; documents_ && next < end; ++next) {
            try {
                begin(sequence_[next]);
            } catch (const std::exception&) {
                break;  // The band that needs that page will meet the failure again.
            }
        }
        return pages_.at(index);
    }

    void begin(std::uint32_t index) {
        if (pages_.contains(index)) return;
        const wire::Page& spec = job_.pages(static_cast<int>(index));
        const rip::Placement placement = placement_of(spec);
        const bool revisited = revisits_rows(plan_->settings(), placement);
        auto page = std::make_shared<OpenPage>();
        page->index = index;
        page->file = inputs_.open(spec);
        if (spec.has_drawn()) {
            // Producers share a large page by bands, and none knows which will be its own.
            const bool ahead = job_.producers() <= 1 || owner_of(job_, index) || spec.drawn().has_cut();
            page->open = documents_->begin({page->file,
                                            spec.path(),
                                            spec.drawn(),
                                            placement,
                                            {positions_[index].value_or(0), ahead, revisited}});
        } else {
            page->open = [this, &spec, file = page->file, placement, revisited] {
                auto source = std::make_shared<rip::Source>(
                    file, spec.image(), io::Turn::from_number(job_.turn()), spool_of(job_), revisited);
                return rip::Sheet{{std::make_shared<rip::Page>(plan_, std::move(source), placement)}};
            };
        }
        pages_[index] = page;
    }

    static const rip::Sheet& open(OpenPage& page) {
        const std::lock_guard lock(page.opening);
        if (!page.ready) page.ready = page.open();
        return *page.ready;
    }

    // Some images are decoded whole before their first row, which would stall a press between pages.
    void open_after(std::uint32_t index) {
        const std::lock_guard lock(ahead_mutex_);
        const std::size_t next = positions_[index].value_or(sequence_.size()) + 1;
        if (next <= ahead_position_ || next >= sequence_.size()) return;
        ahead_position_ = next;
        // A failure is left in the future: the band that needs the page will meet it again.
        ahead_ =
            std::async(std::launch::async, io::Charged([this, next] { open(*find_page(sequence_[next])); }));
    }

    const wire::Job job_;
    const dataplane::Layout layout_;
    const std::vector<std::uint32_t> inks_;
    rip::InkSet wanted_;
    JobInputs& inputs_;
    std::shared_ptr<rip::Plan> plan_;
    std::optional<rip::document::PageOpener> documents_;
    std::vector<std::uint32_t> sequence_;
    std::vector<std::optional<std::size_t>> positions_;  // Of each page, in the sequence.
    const std::size_t interpreters_;
    std::vector<Thread> threads_;
    std::mutex mutex_;
    std::map<std::uint32_t, std::shared_ptr<OpenPage>> pages_;
    bool abandoned_ = false;
    std::mutex ahead_mutex_;
    std::size_t ahead_position_ = 0;
    std::future<void> ahead_;
};

}  // namespace

std::unique_ptr<RenderedJob> load_rendered_job(const wire::Job& job, Role role) {
    return std::make_unique<OpenJob>(job, role);
}

}  // namespace pressfeed::control
