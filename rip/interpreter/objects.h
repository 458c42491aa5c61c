#pragma once
#include <qpdf/QPDFObjectHandle.hh>

#include "rip/document/document.pb.h"
#include "rip/document/geometry.h"

namespace pressfeed::rip::interpreter {

// What single objects of a PDF say. A missing or ill-typed value counts as absent: Ghostscript judges those.

using namespace document;
using Object = QPDFObjectHandle;

std::uint64_t id_of(const Object& object);
/// Of a dictionary or a stream.
Object key(Object object, const std::string& name);
Object item(Object array, int index);
/// An array's items, nothing for null, and anything else by itself.
std::vector<Object> items(Object object);
std::string name_of(Object object);
double number_of(Object object, double otherwise);
bool is_true(Object object);
std::vector<double> numbers_of(const Object& array);

/// Throws if the stream is damaged or has a filter for images.
std::string decoded(Object stream);
/// Of a string or a stream.
std::string bytes_of(Object object);
/// Undoes the first `count` of a stream's filters. False if they cannot be.
bool pipe_filters(Object stream, std::size_t count, Pipeline& out);
/// Throws if a stream's deflated data is cut short or fails its checksum, which qpdf and Ghostscript both
/// pass over.
void check_deflated(const Object& stream);
/// True if the entry refers to an object that the file does not have, which otherwise reads as if there were
/// no entry.
bool is_lost(Object object, const std::string& name);
/// As it is stored, but decrypted.
std::shared_ptr<Buffer> stored(Object stream);

struct Space {
    enum class Family { grey, rgb, cmyk, black_plate, pattern, other };

    Family family = Family::other;
    std::string label;
    bool managed = false;   // Neither CMYK nor grey, and so converted.
    bool two_tone = false;  // A palette of black and white alone.
    Object profile = Object::newNull();
    std::vector<std::pair<std::string, Object>> spots;  // With the Separation or DeviceN space that has each.
    bool registration = false;
};
Space describe_space(const Object& space);
/// The colourants of a Separation or DeviceN space, without their slashes.
std::vector<std::string> colourants(const Object& space);

Picture describe_picture(Object image);
Font describe_font(const Object& font);

}  // namespace pressfeed::rip::interpreter
