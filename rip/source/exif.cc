#include <libexif/exif-data.h>

#include "rip/source/decoder.h"

namespace pressfeed::rip {
namespace {

double number(ExifData& data, ExifTag tag, double absent) {
    const ExifEntry* entry = exif_content_get_entry(data.ifd[EXIF_IFD_0], tag);
    if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) return absent;
    const ExifByteOrder order = exif_data_get_byte_order(&data);
    if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
    if (entry->format == EXIF_FORMAT_LONG) return exif_get_long(entry->data, order);
    if (entry->format != EXIF_FORMAT_RATIONAL) return absent;
    const ExifRational ratio = exif_get_rational(entry->data, order);
    return ratio.denominator == 0 ? absent : static_cast<double>(ratio.numerator) / ratio.denominator;
}

}  // namespace

void read_exif(io::ConstBytes exif, Image& image) {
    const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(), exif_data_unref);
    // With this option libexif would invent the tags that are missing, 72 dpi among them.
    exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    std::vector<std::uint8_t> block{'E', 'x', 'i', 'f', 0, 0};
    block.resize(block.size() + exif.size());
    std::copy_backward(exif.begin(), exif.end(), block.end());
    exif_data_load_data(data.get(), block.data(), block.size());

    const double orientation = number(*data, EXIF_TAG_ORIENTATION, 1);
    if (orientation >= 1 && orientation <= 8)
        image.orientation = io::Turn::from_orientation(static_cast<int>(orientation));

    Resolution found;
    const double unit = number(*data, EXIF_TAG_RESOLUTION_UNIT, 2);
    found.offer(number(*data, EXIF_TAG_X_RESOLUTION, 0), number(*data, EXIF_TAG_Y_RESOLUTION, 0),
                units_per_inch(static_cast<int>(std::min(unit, 4.0))));
    // Cameras write 72 whatever the picture, and so do encoders in JFIF. Any other value was meant.
    const bool meant = found.x != 72 || !image.resolution.absolute;
    if (found.absolute && meant) image.resolution = found;
}

}  // namespace pressfeed::rip
