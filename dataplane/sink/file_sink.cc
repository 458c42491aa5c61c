#include "dataplane/sink/file_sink.h"

#include "dataplane/sink/plane_writer.h"
#include "io/file/staging_folder.h"
#include "io/thread/threads.h"

namespace pressfeed::dataplane {
namespace {

class RawPlane final : public PlaneWriter {
public:
    explicit RawPlane(std::unique_ptr<io::OutputFile> file) : file_(std::move(file)) {}
    void write(ConstBytes rows) override { file_->write(file_->size(), rows); }
    void finish() override { file_->close(); }

private:
    std::unique_ptr<io::OutputFile> file_;
};

class FileSink final : public Sink {
public:
    FileSink(const Layout& layout, FileOptions options)
        : layout_(layout),
          options_(std::move(options)),
          compressed_(!options_.raw && options_.compression != Compression::none),
          staging_(options_.folder),
          queue_(layout.inks().size()) {
        if (!compressed_) staging_.require_space(layout.total_bytes());
    }

    void begin_page(std::size_t page) override {
        const PageFormat& size = layout_.pages()[page];
        for (const Ink& ink : layout_.inks()) {
            const std::string name = options_.name(page, planes_.size());
            // A file of unknown size also keeps out of the queue, which is for one thread.
            const std::uint64_t bytes =
                compressed_ ? 0 : (options_.raw ? row_bytes_of : packed_bytes_of)(size, ink) * size.height;
            auto file = std::make_unique<io::OutputFile>(queue_, staging_.create(name, bytes),
                                                         staging_.final_path(name) + ": cannot write", bytes);
            planes_.push_back(options_.raw
                                  ? std::make_unique<RawPlane>(std::move(file))
                                  : make_tiff_plane(std::move(file), size, ink, options_.compression));
        }
    }

    void write(const Rows& rows) override {
        const auto write_plane = [&](std::size_t ink) { planes_[ink]->write(rows.planes[ink]); };
        if (compressed_) return io::parallel_for(planes_.size(), write_plane);
        for (std::size_t ink = 0; ink < planes_.size(); ++ink) write_plane(ink);
    }

    void end_page(std::size_t /*page*/) override {
        for (const auto& plane : planes_) plane->finish();
        planes_.clear();
    }

    void commit() override { staging_.commit(); }

private:
    const Layout& layout_;
    FileOptions options_;
    bool compressed_;
    io::StagingFolder staging_;
    io::WriteQueue queue_;
    std::vector<std::unique_ptr<PlaneWriter>> planes_;
};

}  // namespace

std::unique_ptr<Sink> make_file_sink(const Layout& layout, FileOptions options) {
    return std::make_unique<FileSink>(layout, std::move(options));
}

}  // namespace pressfeed::dataplane
