#include <array>
#include <string_view>

#include "io/error.h"
#include "rip/source/decoder.h"

namespace pressfeed::rip {
namespace {

using namespace std::string_view_literals;

enum class Format { jpeg, png, tiff, netpbm };

std::string first_bytes(const io::InputFile& file) {
    std::array<std::uint8_t, 8> bytes{};
    return {reinterpret_cast<const char*>(bytes.data()), file.read_some(0, bytes)};
}

Format format_of(const io::InputFile& file) {
    const std::string start = first_bytes(file);
    if (start.starts_with("\xff\xd8\xff")) return Format::jpeg;
    if (start.starts_with("\x89PNG")) return Format::png;
    if (is_tiff(file)) return Format::tiff;
    if (start.size() > 2 && start[0] == 'P' && start[1] >= '4' && start[1] <= '7' && start[2] <= ' ')
        return Format::netpbm;
    if (start.empty()) io::fail("the file is empty");
    io::fail("unsupported format: pressfeed prints PDF, PostScript, JPEG, PNG, TIFF and PAM");
}

/// Converters often leave an RGB profile on an image that they made grey. It says nothing of these pixels.
void drop_foreign_profile(Image& image) {
    constexpr std::size_t kSpaceAt = 16;
    if (image.profile.size() < kSpaceAt + 4) return;
    const std::string_view space(reinterpret_cast<const char*>(&image.profile[kSpaceAt]), 4);
    const bool foreign = (space == "GRAY" && image.space != ColourSpace::grey) ||
                         (space == "RGB " && image.space != ColourSpace::rgb) ||
                         (space == "CMYK" && image.space != ColourSpace::cmyk);
    if (!foreign) return;
    image.warnings.push_back(fmt::format("its ICC profile is not for {} and was ignored", name(image.space)));
    image.profile.clear();
}

}  // namespace

bool is_tiff(const io::InputFile& file) {
    const std::string magic = first_bytes(file).substr(0, 4);
    return magic == "II*\0"sv || magic == "MM\0*"sv || magic == "II+\0"sv || magic == "MM\0+"sv;
}

std::vector<ImageId> list_images(const File& file) {
    return format_of(*file) == Format::tiff ? list_tiff_pages(file) : std::vector<ImageId>{0};
}

std::unique_ptr<Decoder> open_decoder(const File& file, ImageId id, const Spool& spool) {
    std::unique_ptr<Decoder> decoder;
    switch (format_of(*file)) {
        case Format::jpeg: decoder = open_jpeg(file, id, spool); break;
        case Format::netpbm: decoder = open_netpbm(file); break;
        case Format::png: decoder = open_png(file); break;
        case Format::tiff: decoder = open_tiff(file, id); break;
    }
    drop_foreign_profile(decoder->image);
    return decoder;
}

void require_printable(Size size) {
    if (size.width <= kMaxWidth && size.height <= kMaxHeight) return;
    io::fail("the image is {} x {} pixels; the limit is {} x {}", size.width, size.height, kMaxWidth,
             kMaxHeight);
}

void require_holdable(std::uint64_t bytes, const char* what) {
    if (bytes <= kMaxHeldBytes) return;
    io::fail("{} must be held in memory whole; this one needs {} MiB and the limit is {} MiB", what,
             bytes >> 20, kMaxHeldBytes >> 20);
}

}  // namespace pressfeed::rip
