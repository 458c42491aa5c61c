#include "rip/interpreter/photo.h"

#include <qpdf/Pl_StdioFile.hh>
#include <qpdf/QPDF.hh>
#include <qpdf/QUtil.hh>

#include "io/error.h"
#include "rip/source/decoder.h"

namespace pressfeed::rip::interpreter {
namespace {

using Family = Space::Family;

/// Whether each pair of the Decode array is `first` and the other of 0 and 1.
bool decodes_from(const Object& image, double first) {
    const std::vector<double> ranges = numbers_of(key(image, "/Decode"));
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        if (ranges[i] != (i % 2 == 0 ? first : 1 - first)) return false;
    }
    return first == 0 || !ranges.empty();
}

}  // namespace

bool is_jpeg(const Object& image) {
    const std::vector<Object> filters = items(key(image, "/Filter"));
    return !filters.empty() && name_of(filters.back()) == "/DCTDecode";
}

void check_stream(const Object& image, const std::string& path) {
    if (!is_jpeg(image)) return check_deflated(image);
    extract_photo(image, path);
    const auto file = std::make_shared<io::InputFile>(path);
    std::remove(path.c_str());
    io::naming("an image", [&] { check_jpeg(file); });
}

std::optional<Photo> as_photo(const Object& image) {
    const Picture picture = describe_picture(image);
    Space space = describe_space(key(image, "/ColorSpace"));
    const std::string intent = name_of(key(image, "/Intent"));
    std::vector<Object> filters = items(key(image, "/Filter"));
    if (is_jpeg(image)) filters.pop_back();
    const bool readable = std::ranges::all_of(filters, [](const Object& filter) {
        const std::string name = name_of(filter);
        return name == "/FlateDecode" || name == "/LZWDecode" || name == "/ASCII85Decode" ||
               name == "/ASCIIHexDecode";
    });
    const bool plain_space = space.family <= Family::cmyk && !space.label.starts_with("calibrated");
    const bool plain_jpeg = std::ranges::all_of(
        items(key(image, "/DecodeParms")),
        [](const Object& parameters) { return key(parameters, "/ColorTransform").isNull(); });
    if (!readable || !plain_space || !plain_jpeg || picture.bits() != 8 || picture.masked() ||
        picture.width() == 0 || picture.height() == 0 ||
        !(intent.empty() || intent == "/RelativeColorimetric") ||
        !(decodes_from(image, 0) || (is_jpeg(image) && decodes_from(image, 1))))
        return std::nullopt;
    Photo photo;
    photo.set_object(picture.object());
    photo.set_width(picture.width());
    photo.set_height(picture.height());
    photo.set_cmyk(space.family == Family::cmyk);
    photo.set_managed(space.managed);
    return photo;
}

Reply extract_photo(const Object& image, const std::string& path) {
    Reply reply;
    const Space space = describe_space(key(image, "/ColorSpace"));
    if (space.family != Family::grey && Object(space.profile).isStream())
        reply.set_data(decoded(space.profile));
    const Picture picture = describe_picture(image);
    const QUtil::FileCloser file(QUtil::safe_fopen(path.c_str(), "wb"));
    Pl_StdioFile out("photo", file.f);
    if (is_jpeg(image)) {
        reply.set_image(decodes_from(image, 0) ? kBareJpeg : kBareInvertedJpeg);
    } else {
        const int depth = space.family == Family::grey ? 1 : space.family == Family::rgb ? 3 : 4;
        out << fmt::format("P7\nWIDTH {}\nHEIGHT {}\nDEPTH {}\nMAXVAL 255\n{}ENDHDR\n", picture.width(),
                           picture.height(), depth, depth == 4 ? "TUPLTYPE CMYK\n" : "");
    }
    // Our decoder finds out if rows are missing.
    check_deflated(image);
    if (!pipe_filters(image, items(key(image, "/Filter")).size() - (is_jpeg(image) ? 1 : 0), out))
        io::fail("the file is damaged: its image cannot be decoded");
    io::check(std::fflush(file.f), "cannot write the image in the scratch folder");
    return reply;
}

}  // namespace pressfeed::rip::interpreter
