#include "rip/rotate/tiff_rotation.h"

#include <unistd.h>

#include <algorithm>

#include "io/error.h"
#include "io/file/tiff_writer.h"
#include "io/rotate/kernels.h"
#include "rip/source/tiff/rows.h"

namespace pressfeed::rip {
namespace {

struct Page {
    ImageId id;
    io::Turn turn;
    io::Shape turned;
    std::uint64_t offset;
};

/// Rows that are compressed, tiled or in planes. Nothing is opened before the first is asked for.
class DecodedRows {
public:
    DecodedRows(File file, ImageId id, std::string name)
        : file_(std::move(file)), id_(id), name_(std::move(name)) {}

    static std::size_t block_rows(const TiffRows& rows) { return std::max(rows.block_rows(), 1U); }

    const std::uint8_t* operator()(std::uint64_t y) {
        return io::naming(name_, [&] {
            if (!rows_) rows_ = std::make_shared<TiffRows>(file_, id_);
            const io::Shape shape = rows_->shape();
            const std::size_t count = block_rows(*rows_);
            if (y % count == 0) {
                block_.resize(count * shape.row_bytes() + io::kTurnSlackBytes);
                rows_->read(y, std::min(count, shape.height - y), block_.data());
                unforgotten_ += block_.size();
                if (unforgotten_ >= kCachedBytes || y + count >= shape.height) {
                    file_->forget_pages();
                    unforgotten_ = 0;
                }
            }
            return &block_[y % count * shape.row_bytes()];
        });
    }

    static constexpr std::size_t kCachedBytes = 2 << 20;

private:
    File file_;
    ImageId id_;
    std::string name_;
    std::shared_ptr<TiffRows> rows_;
    std::vector<std::uint8_t> block_;
    std::size_t unforgotten_ = 0;
};

Page plan_page(const File& file, ImageId id, const std::string& name, io::Turn turn, io::RotatedFile& out) {
    io::Rotation matrix;
    std::size_t reserved = 0;
    io::naming(name, [&] {
        const TiffRows rows(file, id);
        matrix.shape = rows.shape();
        matrix.turn =
            io::Turn::from_orientation(rows.stored().tiff.tag<std::uint16_t>(TIFFTAG_ORIENTATION, 1))
                .then(turn);
        if (matrix.shape.bits % 8 != 0 && 8 % matrix.shape.bits != 0)
            io::fail("pixels of {} bits cannot be turned, only those of 1, 2 or 4 bits or whole bytes",
                     matrix.shape.bits);
        if (const auto offset = rows.plain_offset()) {
            matrix.input_offset = *offset;
        } else {
            matrix.decode = DecodedRows(file, id, name);
            reserved =
                rows.working_bytes() + std::min(DecodedRows::kCachedBytes, file->size()) +
                std::min(DecodedRows::block_rows(rows), matrix.shape.height) * matrix.shape.row_bytes();
        }
    });
    if (!matrix.decode) matrix.input = out.open_input(file->fd(), name);
    return {id, matrix.turn, matrix.shape.turned(matrix.turn), out.add(matrix, reserved)};
}

template <typename... Values>
void copy_tag(const TiffFile& from, std::uint32_t tag, io::TiffWriter& to, Values... values) {
    if (TIFFGetField(from.get(), tag, &values...) == 1) to.set(tag, values...);
}

void copy_tags(const TiffPieces& stored, bool swap_sides, io::TiffWriter& to) {
    const TiffFile& from = stored.tiff;
    to.set(TIFFTAG_BITSPERSAMPLE, stored.bits);
    to.set(TIFFTAG_SAMPLESPERPIXEL, stored.per_pixel);
    to.set(TIFFTAG_SAMPLEFORMAT, stored.format);
    to.set(TIFFTAG_PHOTOMETRIC, stored.photometric);
    for (const auto& [across, along] :
         {std::pair(TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION), {TIFFTAG_YRESOLUTION, TIFFTAG_XRESOLUTION}}) {
        if (const auto value = from.tag<float>(swap_sides ? along : across); value > 0) to.set(across, value);
    }
    for (const int tag : {TIFFTAG_RESOLUTIONUNIT, TIFFTAG_INKSET}) copy_tag(from, tag, to, std::uint16_t{});
    copy_tag(from, TIFFTAG_SUBFILETYPE, to, std::uint32_t{});
    for (const int tag : {TIFFTAG_PAGENUMBER, TIFFTAG_DOTRANGE})
        copy_tag(from, tag, to, std::uint16_t{}, std::uint16_t{});
    for (const int tag : {TIFFTAG_WHITEPOINT, TIFFTAG_PRIMARYCHROMATICITIES})
        copy_tag(from, tag, to, static_cast<float*>(nullptr));
    using Words = std::uint16_t*;
    copy_tag(from, TIFFTAG_EXTRASAMPLES, to, std::uint16_t{}, Words{});
    for (const int tag : {TIFFTAG_COLORMAP, TIFFTAG_TRANSFERFUNCTION})
        copy_tag(from, tag, to, Words{}, Words{}, Words{});
    // Photoshop's resources name the spot colours.
    for (const int tag : {TIFFTAG_ICCPROFILE, TIFFTAG_PHOTOSHOP})
        copy_tag(from, tag, to, std::uint32_t{}, static_cast<void*>(nullptr));
    for (const int tag : {TIFFTAG_PAGENAME, TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_ARTIST,
                          TIFFTAG_COPYRIGHT, TIFFTAG_TARGETPRINTER})
        copy_tag(from, tag, to, static_cast<char*>(nullptr));
    to.set_ink_names(from.ink_names());
}

/// Lets libtiff believe that it writes strips which are in the file already.
class Directories final : public io::TiffWriter::Target {
public:
    explicit Directories(io::RotatedFile& file) : file_(file) {}

    [[nodiscard]] std::uint64_t size() const override { return pixels_.value_or(end_); }
    void write(std::uint64_t offset, io::ConstBytes bytes) override {
        if (pixels_) {
            *pixels_ += bytes.size();
            return;
        }
        io::write_all_at(file_.fd(), offset, bytes, file_.write_failure());
        end_ = std::max(end_, offset + bytes.size());
    }

    void read(std::uint64_t offset, io::Bytes out) override {
        if (pread(file_.fd(), out.data(), out.size(), static_cast<off_t>(offset)) != std::ssize(out))
            io::fail_system(file_.write_failure());
    }

    void add_strips(io::TiffWriter& tiff, const Page& page) {
        const std::vector<std::uint8_t> nothing(std::min<std::uint64_t>(page.turned.bytes(), 1 << 16));
        pixels_ = page.offset;
        for (std::uint64_t left = page.turned.bytes(); left > 0; left -= std::min(left, nothing.size()))
            tiff.append(io::ConstBytes(nothing).first(std::min(left, nothing.size())));
        pixels_.reset();
        end_ = std::max(end_, file_.end());
    }

private:
    io::RotatedFile& file_;
    std::optional<std::uint64_t> pixels_;
    std::uint64_t end_ = 0;
};

}  // namespace

void rotate_tiff(const File& file, const std::string& name, io::Turn turn, io::RotatedFile& out,
                 const io::Progress& progress) {
    out.skip(io::kPageBytes);  // For the header.
    std::vector<Page> pages;
    std::uint64_t tag_bytes = 0;
    for (const ImageId id : io::naming(name, [&] { return list_tiff_pages(file); })) {
        pages.push_back(plan_page(file, id, name, turn, out));
        const TiffFile tiff(file, id);
        tag_bytes += (1 << 20) + tiff.blob(TIFFTAG_ICCPROFILE).size() + tiff.blob(TIFFTAG_PHOTOSHOP).size();
    }
    out.write(progress);

    Directories target(out);
    io::TiffWriter tiff(
        target, io::needs_bigtiff(out.end() + tag_bytes) || TIFFIsBigTIFF(TiffFile(file, 0).get()) != 0);
    for (const Page& page : pages) {
        copy_tags(TiffPieces(file, page.id), page.turn.transpose, tiff);
        tiff.begin_image(page.turned.width, page.turned.height, page.turned.row_bytes());
        target.add_strips(tiff, page);
        tiff.end_image();
    }
    file->forget_pages();
}

}  // namespace pressfeed::rip
