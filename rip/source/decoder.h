#pragma once
#include <memory>
#include <vector>

#include "io/file/input_file.h"
#include "rip/source/image.h"
#include "rip/source/spool.h"

namespace pressfeed::rip {

/// Reads one image of a file as it is stored, for one thread. Any damage is an exception.
class Decoder {
public:
    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    /// Reads whole blocks in any order or, if block_rows is 0, any number of rows from top to bottom.
    /// The last block may be short. Rows in `out` have no gaps between them.
    virtual void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) = 0;

    Image image;
    std::uint32_t block_rows = 0;
    bool costly = false;  // A block takes much longer to decode than to copy.
};

using File = std::shared_ptr<const io::InputFile>;
/// Which image of a file: a TIFF directory's offset, and mostly 0 in other formats.
using ImageId = std::uint64_t;
// A JPEG from a PDF, where only its samples count, as they are stored or inverted.
constexpr ImageId kBareJpeg = 1;
constexpr ImageId kBareInvertedJpeg = 2;

// The content decides the format, never the name.
std::vector<ImageId> list_images(const File& file);
std::unique_ptr<Decoder> open_decoder(const File& file, ImageId id, const Spool& spool = {});

bool is_tiff(const io::InputFile& file);

std::unique_ptr<Decoder> open_jpeg(const File& file, ImageId id, const Spool& spool);
/// Reads all of it, as cheaply as finds any damage.
void check_jpeg(const File& file);
std::unique_ptr<Decoder> open_netpbm(const File& file);
std::unique_ptr<Decoder> open_png(const File& file);
std::unique_ptr<Decoder> open_tiff(const File& file, ImageId id);
std::vector<ImageId> list_tiff_pages(const File& file);

/// Throws past kMaxWidth or kMaxHeight.
void require_printable(Size size);
/// Throws if `bytes` are more than kMaxHeldBytes. `what` names the kind of image.
void require_holdable(std::uint64_t bytes, const char* what);

/// Takes orientation and resolution from an Exif block that starts with its TIFF header.
void read_exif(io::ConstBytes exif, Image& image);

}  // namespace pressfeed::rip
