#include "control/node/job_sinks.h"

#include <future>

#include "control/protocol/account.h"
#include "control/protocol/job.h"
#include "dataplane/sink/file_sink.h"
#include "io/file/staging_folder.h"
#include "rip/proof/proof.h"

namespace pressfeed::control {
namespace {

/// Counts drops as they leave the ring. Colour and compression run on another thread, so that a paced
/// drain does not stop between pages.
class ProofSink final : public dataplane::Sink {
public:
    explicit ProofSink(const wire::Job& job)
        : job_(job),
          staging_(std::filesystem::path(job.preview()).parent_path()),
          settings_(settings_of(job.printer())),
          to_screen_(std::async(std::launch::async, rip::make_proof_transform, settings_)) {}

    void begin_page(std::size_t page) override {
        path_ = preview_path(job_, static_cast<int>(page));
        if (path_.empty()) return;
        proof_ =
            std::make_shared<rip::Proof>(settings_, placement_of(job_.pages(static_cast<int>(page))).sheet());
        file_ = staging_.create(std::filesystem::path(path_).filename(), 0);
    }

    void write(const dataplane::Rows& rows) override {
        for (std::size_t ink = 0; !path_.empty() && ink < settings_.inks.size(); ++ink)
            proof_->add(ink, rows.planes[ink].data(), rows.count);
    }

    void end_page(std::size_t /*page*/) override {
        if (path_.empty()) return;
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
    const rip::Settings settings_;
    std::shared_future<rip::Transform> to_screen_;
    std::shared_ptr<rip::Proof> proof_;
    std::string path_;
    io::Descriptor file_;
    std::future<void> writing_;
};

/// Lists a job's files. It appears after all of them, for readers that start as soon as they see one.
class ManifestSink final : public dataplane::Sink {
public:
    ManifestSink(const wire::Job& job, const JobSinks& sinks)
        : job_(job),
          sinks_(sinks),
          name_(manifest_name(job)),
          staging_(job.folder()),
          file_(staging_.create(name_, 0)) {}

    void write(const dataplane::Rows& /*rows*/) override {}

    void finish() override {
        wire::Finished account;
        sinks_.account_for(account);
        Json manifest{{"version", 1}};
        manifest.update(describe_print(job_, account, ""));
        const std::string text = to_text(manifest) + '\n';
        const std::string what = staging_.final_path(name_) + ": cannot write";
        io::write_all(file_.get(), {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()}, what);
        file_.close(what);
        // An earlier job's would vouch for planes while they are being replaced.
        std::filesystem::remove(staging_.final_path(name_));
    }

    void commit() override { staging_.commit(); }

private:
    const wire::Job& job_;
    const JobSinks& sinks_;
    std::string name_;
    io::StagingFolder staging_;
    io::Descriptor file_;
};

}  // namespace

JobSinks::JobSinks(const wire::Job& job, const dataplane::Layout& layout)
    : hash_(layout), tally_(layout, job.pages_size() / std::max(job.copies(), 1U)) {
    if (job.pattern()) return;  // The intake has read and checked it already.
    const auto own = [this](std::unique_ptr<dataplane::Sink> sink) {
        return owned_.emplace_back(std::move(sink)).get();
    };
    // The tally has work to do while rows arrive from other processors, so it meets them first.
    std::vector<dataplane::Sink*> plain{&tally_, &hash_};
    if (job.format() != wire::Job::NONE) {
        const bool raw = job.format() == wire::Job::RAW;
        const auto name = [&job, inks = inks_of(job)](std::size_t page, std::size_t ink) {
            return plane_name(job, static_cast<int>(page), static_cast<int>(inks[ink]));
        };
        const auto compression = static_cast<dataplane::Compression>(job.printer().output().compression());
        (raw ? all_ : plain)
            .push_back(own(dataplane::make_file_sink(layout, {job.folder(), name, raw, compression})));
    }
    if (!job.preview().empty()) plain.push_back(own(std::make_unique<ProofSink>(job)));
    all_.push_back(own(std::make_unique<dataplane::PlainRows>(layout, plain)));
    if (!manifest_name(job).empty()) all_.push_back(own(std::make_unique<ManifestSink>(job, *this)));
}

void JobSinks::account_for(wire::Finished& account) const {
    account.mutable_hashes()->Add(hash_.hashes().begin(), hash_.hashes().end());
    account.mutable_drops()->Add(tally_.counts().begin(), tally_.counts().end());
}

}  // namespace pressfeed::control
