#include "control/node/job_sinks.h"

#include <future>

#include "control/protocol/job.h"
#include "io/file/staging_folder.h"
#include "rip/proof/proof.h"
#include "rip/tone.h"

namespace pressfeed::control {
namespace {

/// Counts drops as they leave the ring. Colour and compression run on another thread, so that a paced
/// drain does not stop between pages.
class ProofSink final : public dataplane::Sink {
public:
    explicit ProofSink(const wire::Job& job)
        : job_(job),
          staging_(std::filesystem::path(job.preview()).parent_path()),
          to_screen_(std::async(std::launch::async, rip::make_proof_transform, settings_of(job).profile)) {}

    void begin_page(std::size_t page) override {
        const wire::Page& spec = job_.pages(static_cast<int>(page));
        proof_ = std::make_shared<rip::Proof>(rip::Size{spec.width(), spec.height()},
                                              rip::Resolution{job_.x_dpi(), job_.y_dpi(), true}, job_.bits());
        path_ = preview_path(job_, static_cast<int>(page));
        file_ = staging_.create(std::filesystem::path(path_).filename(), 0);
    }

    void write(const dataplane::Rows& rows) override {
        for (int ink = 0; ink < rip::kInkCount; ++ink) proof_->add(ink, rows.planes[ink].data(), rows.count);
    }

    void end_page(std::size_t /*page*/) override {
        finish();
        writing_ = std::async(std::launch::async,
                              [this, proof = proof_, path = path_, file = std::move(file_)]() mutable {
                                  proof->write(to_screen_.get(), file.get(), path);
                                  file.close(path + ": cannot write");
                              });
    }

    void finish() override {
        if (writing_.valid()) writing_.get();
    }

    void commit() override { staging_.commit(); }

private:
    const wire::Job& job_;
    io::StagingFolder staging_;
    std::shared_future<rip::Transform> to_screen_;
    std::shared_ptr<rip::Proof> proof_;
    std::string path_;
    io::Descriptor file_;
    std::future<void> writing_;
};

}  // namespace

std::vector<std::unique_ptr<dataplane::Sink>> make_output_sinks(const wire::Job& job,
                                                                const dataplane::Layout& layout) {
    std::vector<std::unique_ptr<dataplane::Sink>> sinks;
    if (job.format() != wire::Job::NONE) {
        std::vector<std::string> names;
        for (const wire::Page& page : job.pages()) names.push_back(page.name());
        sinks.push_back(
            dataplane::make_file_sink(layout, job.folder(), std::move(names), file_format_of(job)));
    }
    if (!job.preview().empty()) sinks.push_back(std::make_unique<ProofSink>(job));
    return sinks;
}

}  // namespace pressfeed::control
