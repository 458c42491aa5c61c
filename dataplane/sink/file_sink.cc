#include "dataplane/sink/file_sink.h"

#include "dataplane/sink/plane_writer.h"
#include "io/error.h"
#include "io/file/staging_folder.h"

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
    FileSink(const Layout& layout, const std::string& folder, std::vector<std::string> page_names,
             FileFormat format)
        : layout_(layout),
          staging_(folder),
          page_names_(std::move(page_names)),
          format_(format),
          queue_(layout.inks().size()) {
        staging_.require_space(layout.total_bytes());
    }

    void begin_page(std::size_t page) override {
        const PageFormat& size = layout_.pages()[page];
        for (const Ink& ink : layout_.inks()) {
            const std::string name = plane_file_name(page_names_[page], ink, format_);
            const std::uint64_t bytes = row_bytes_of(size, ink) * size.height;
            auto file = std::make_unique<io::OutputFile>(queue_, staging_.create(name, bytes),
                                                         staging_.final_path(name) + ": cannot write", bytes);
            planes_.push_back(format_ == FileFormat::tiff ? make_tiff_plane(std::move(file), size, ink)
                                                          : std::make_unique<RawPlane>(std::move(file)));
        }
    }

    void write(const Rows& rows) override {
        for (std::size_t ink = 0; ink < planes_.size(); ++ink) planes_[ink]->write(rows.planes[ink]);
    }

    void end_page(std::size_t /*page*/) override {
        for (const auto& plane : planes_) plane->finish();
        planes_.clear();
    }

    void commit() override { staging_.commit(); }

private:
    const Layout& layout_;
    io::StagingFolder staging_;
    std::vector<std::string> page_names_;
    FileFormat format_;
    io::WriteQueue queue_;
    std::vector<std::unique_ptr<PlaneWriter>> planes_;
};

}  // namespace

std::string plane_file_name(const std::string& page_name, const Ink& ink, FileFormat format) {
    return fmt::format("{}_{}.{}", page_name, ink.name.data(), format == FileFormat::tiff ? "tif" : "raw");
}

std::unique_ptr<Sink> make_file_sink(const Layout& layout, const std::string& folder,
                                     std::vector<std::string> page_names, FileFormat format) {
    return std::make_unique<FileSink>(layout, folder, std::move(page_names), format);
}

}  // namespace pressfeed::dataplane
