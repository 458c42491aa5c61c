#include "rip/interpreter/objects.h"

#include <zlib.h>

#include <cstring>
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

std::uint64_t id_of(const Object& object) {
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

std::vector<double> numbers_of(const Object& array) {
    std::vector<double> numbers;
    for (const Object& number : items(array)) numbers.push_back(number_of(number, 0));
    return numbers;
}

// qpdf undoes all of a stream's filters or none, so the others are taken off for a moment.
bool pipe_filters(Object stream, std::size_t count, Pipeline& out) {
    const std::array<std::pair<const char*, Object>, 2> lists{
        {{"/Filter", key(stream, "/Filter")}, {"/DecodeParms", key(stream, "/DecodeParms")}}};
    for (const auto& [name, list] : lists) {
        std::vector<Object> kept = items(list);
        kept.resize(count, Object::newNull());
        stream.getDict().replaceKey(name, Object::newArray(kept));
    }
    const bool whole = stream.pipeStreamData(&out, 0, qpdf_dl_specialized);
    for (const auto& [name, list] : lists) stream.getDict().replaceKey(name, list);
    return whole;
}

void check_deflated(const Object& stream) {
    const std::vector<Object> filters = items(key(stream, "/Filter"));
    const auto flate = std::ranges::find(filters, "/FlateDecode", name_of);
    std::string data;
    Pl_String out("deflated", nullptr, data);
    if (flate == filters.end() || !pipe_filters(stream, flate - filters.begin(), out) || data.size() <= 2)
        return;
    // Some programs leave out the checksum or the last, empty block, so the header is passed over and the
    // rest done here.
    z_stream state{.next_in = reinterpret_cast<Bytef*>(data.data() + 2),
                   .avail_in = static_cast<uInt>(data.size() - 2)};
    int status = inflateInit2(&state, -MAX_WBITS);
    uLong sum = adler32(0, nullptr, 0);
    bool between_blocks = false;
    for (std::vector<Bytef> piece(64 << 10); status == Z_OK;) {
        state.next_out = piece.data();
        state.avail_out = piece.size();
        status = inflate(&state, Z_BLOCK);
        if (status == Z_OK) between_blocks = (state.data_type & 128) != 0;
        sum = adler32(sum, piece.data(), piece.size() - state.avail_out);
    }
    const std::uint32_t expected = htobe32(sum);
    const bool whole = status == Z_STREAM_END
                           ? state.avail_in < 4 || std::memcmp(state.next_in, &expected, 4) == 0
                           : status == Z_BUF_ERROR && between_blocks;
    inflateEnd(&state);
    if (!whole)
        io::fail("the file is damaged: object {} fails its checksum or is cut short", stream.getObjectID());
}

bool is_lost(Object object, const std::string& name) {
    if (object.isStream()) object = object.getDict();
    if (!object.isDictionary()) return false;
    std::map<std::string, Object> entries = object.getDictAsMap();
    return entries.contains(name) && entries[name].isIndirect() && entries[name].isNull();
}

std::string decoded(Object stream) {
    if (!stream.isStream()) io::fail("the file is damaged: a stream is missing");
    check_deflated(stream);
    std::string bytes;
    Pl_String out("stream", nullptr, bytes);
    if (!stream.pipeStreamData(&out, 0, qpdf_dl_specialized) && stored(stream)->getSize() > 2)
        io::fail("the file is damaged: object {} cannot be decoded", stream.getObjectID());
    return bytes;
}

std::string bytes_of(Object object) {
    if (object.isStream()) return decoded(object);
    return object.isString() ? object.getStringValue() : "";
}

std::shared_ptr<Buffer> stored(Object stream) { return stream.getRawStreamData(); }

Space describe_space(const Object& space) { return describe(space, 0); }

std::vector<std::string> colourants(const Object& space) {
    std::vector<std::string> names;
    for (const Object& name : items(item(space, 1))) names.push_back(bare(name));
    return names;
}

Picture describe_picture(Object image) {
    if (is_lost(image, "/SMask") || is_lost(image, "/Mask"))
        io::fail("the file is damaged: an image's mask is missing");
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

Font describe_font(const Object& font) {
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
