#include "rip/interpreter/objects.h"

#include <qpdf/Pl_String.hh>
#include <qpdf/QPDF.hh>

#include "io/error.h"
#include "rip/source/image.h"

namespace pressfeed::rip::interpreter {
namespace {

using Family = Space::Family;

std::string bare(const Object& name) {
    const std::string text = name_of(name);
    return text.empty() ? text : text.substr(1);
}

Space of_components(int count, const std::string& source) {
    if (count == 1) return {.family = Family::grey, .label = source + "grey"};
    if (count == 4) return {.family = Family::cmyk, .label = source + "CMYK", .managed = !source.empty()};
    return {.family = Family::rgb, .label = source + "RGB", .managed = true};
}

Space describe_colourants(const Object& space) {
    Space described{.label = bare(item(space, 0))};
    const std::vector<std::string> names = colourants(space);
    for (const std::string& name : names) {
        described.registration |= name == "All";
        if (name != "All" && name != "None" && std::ranges::count(kProcessNames, name) == 0)
            described.spots.emplace_back(name, space);
    }
    if (names == std::vector<std::string>{"Black"}) described.family = Family::black_plate;
    return described;
}

bool is_black_and_white(const Object& palette_space) {
    const std::string colours = bytes_of(item(palette_space, 3));
    const std::string black(3, '\0');
    const std::string white(3, '\xff');
    return number_of(item(palette_space, 2), 0) == 1 &&
           (colours.starts_with(black + white) || colours.starts_with(white + black));
}

Space describe(const Object& space, int depth) {
    const std::string kind = name_of(item(space, 0));
    if (depth > 4) io::fail("a colour space refers to itself");
    if (kind == "/DeviceGray" || kind == "/G" || kind == "/CalGray") return of_components(1, "");
    if (kind == "/DeviceRGB" || kind == "/RGB") return of_components(3, "");
    if (kind == "/DeviceCMYK" || kind == "/CMYK") return of_components(4, "");
    if (kind == "/CalRGB") return of_components(3, "calibrated ");
    if (kind == "/Separation" || kind == "/DeviceN") return describe_colourants(space);
    if (kind == "/ICCBased") {
        Space described = of_components(static_cast<int>(number_of(key(item(space, 1), "/N"), 3)), "ICC ");
        described.profile = item(space, 1);
        if (number_of(item(key(described.profile, "/Range"), 1), 1) > 1)
            described.family = Family::other;  // Lab
        return described;
    }
    if (kind != "/Indexed" && kind != "/I" && kind != "/Pattern")
        return {.label = bare(item(space, 0)), .managed = !kind.empty()};
    Space base = describe(item(space, 1), depth + 1);
    base.two_tone = kind != "/Pattern" && base.family == Family::rgb && is_black_and_white(space);
    base.family = kind == "/Pattern" ? Family::pattern : Family::other;
    base.label.insert(0, "indexed ");
    return base;
}

}  // namespace

std::uint64_t id_of(Object object) {
    return std::uint64_t{static_cast<std::uint32_t>(object.getObjectID())} << 16 |
           static_cast<std::uint16_t>(object.getGeneration());
}

Object key(Object object, const std::string& name) {
    if (object.isStream()) object = object.getDict();
    return object.isDictionary() ? object.getKey(name) : Object::newNull();
}

Object item(Object array, int index) {
    if (!array.isArray()) return index == 0 ? array : Object::newNull();
    return index < array.getArrayNItems() ? array.getArrayItem(index) : Object::newNull();
}

std::vector<Object> items(Object object) {
    if (object.isArray()) return object.getArrayAsVector();
    return object.isNull() ? std::vector<Object>() : std::vector{object};
}

std::string name_of(Object object) { return object.isName() ? object.getName() : ""; }
double number_of(Object object, double otherwise) {
    return object.isNumber() ? object.getNumericValue() : otherwise;
}
bool is_true(Object object) { return object.isBool() && object.getBoolValue(); }

std::vector<double> numbers_of(Object array) {
    std::vector<double> numbers;
    for (const Object& number : items(std::move(array))) numbers.push_back(number_of(number, 0));
    return numbers;
}

// qpdf passes on what it could decode, and only warns of the rest.
std::string decoded(Object stream) {
    if (!stream.isStream()) io::fail("the file is damaged: a stream is missing");
    if (number_of(key(stream, "/Length"), 1) == 0) return {};
    QPDF& file = *stream.getOwningQPDF();
    file.getWarnings();
    std::string bytes;
    Pl_String out("stream", nullptr, bytes);
    const bool whole = stream.pipeStreamData(&out, 0, qpdf_dl_specialized);
    const std::vector<QPDFExc> warnings = file.getWarnings();
    if (whole && warnings.empty()) return bytes;
    io::fail("the file is damaged: object {} cannot be decoded{}", stream.getObjectID(),
             warnings.empty() ? "" : ": " + warnings[0].getMessageDetail());
}

std::string bytes_of(Object object) {
    if (object.isStream()) return decoded(object);
    return object.isString() ? object.getStringValue() : "";
}

std::shared_ptr<Buffer> stored(Object stream) { return stream.getRawStreamData(); }

Space describe_space(Object space) { return describe(space, 0); }

std::vector<std::string> colourants(Object space) {
    std::vector<std::string> names;
    for (const Object& name : items(item(std::move(space), 1))) names.push_back(bare(name));
    return names;
}

Picture describe_picture(Object image) {
    Picture picture;
    const auto count = [&](const char* name, double otherwise) {
        return static_cast<std::uint32_t>(std::clamp(number_of(key(image, name), otherwise), 0.0, 4e9));
    };
    const bool stencil = is_true(key(image, "/ImageMask"));
    picture.set_object(id_of(image));
    picture.set_width(count("/Width", 0));
    picture.set_height(count("/Height", 0));
    picture.set_bits(count("/BitsPerComponent", stencil ? 1 : 8));
    picture.set_space(stencil ? "mask" : describe_space(key(image, "/ColorSpace")).label);
    for (const Object& filter : items(key(image, "/Filter"))) picture.set_filter(bare(filter));
    picture.set_masked(!key(image, "/SMask").isNull() || !key(image, "/Mask").isNull() ||
                       count("/SMaskInData", 0) > 0);
    return picture;
}

Font describe_font(Object font) {
    Object descendant = item(key(font, "/DescendantFonts"), 0);
    const Object descriptor = key(descendant.isNull() ? font : descendant, "/FontDescriptor");
    Font described;
    described.set_name(bare(key(font, "/BaseFont")));
    described.set_kind(bare(key(font, "/Subtype")));
    described.set_embedded(described.kind() == "Type3" || key(descriptor, "/FontFile").isStream() ||
                           key(descriptor, "/FontFile2").isStream() ||
                           key(descriptor, "/FontFile3").isStream());
    return described;
}

}  // namespace pressfeed::rip::interpreter
