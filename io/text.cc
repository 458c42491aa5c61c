#include "io/text.h"

#include <iconv.h>

#include <cctype>

#include "io/error.h"

namespace pressfeed::io {

std::string to_utf8(ConstBytes bytes, const char* encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    check(reinterpret_cast<std::intptr_t>(converter), encoding);
    std::string text(3 * bytes.size(), '\0');
    char* in = reinterpret_cast<char*>(const_cast<std::uint8_t*>(bytes.data()));
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    return text.substr(0, text.size() - out_left);
}

std::string folded(std::string_view name) {
    std::string result;
    for (const char c : name) {
        if (c != ' ' && c != '-' && c != '_')
            result += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
    return result;
}

}  // namespace pressfeed::io
