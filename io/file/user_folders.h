#pragma once
#include <cstdlib>
#include <filesystem>

#include "io/error.h"

namespace pressfeed::io {

/// pressfeed's folder under an XDG base directory, such as XDG_CACHE_HOME, whose default is `in_home`.
/// `option` is how the user can name a place instead.
inline std::filesystem::path user_folder(const char* variable, const char* in_home, const char* option) {
    const char* base = std::getenv(variable);
    const char* home = std::getenv("HOME");
    if (base != nullptr && *base != '\0') return std::filesystem::path(base) / "pressfeed";
    if (home == nullptr) fail("HOME is not set, so {} is needed", option);
    return std::filesystem::path(home) / in_home / "pressfeed";
}

}  // namespace pressfeed::io
