#pragma once
#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <system_error>

namespace pressfeed::io {

/// Expected failures are exceptions, and their text is the message that the user reads.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

/// Throws "<what>: <the text of `error`>".
[[noreturn]] inline void fail_system(std::string_view what, int error = errno) {
    throw std::system_error(error, std::generic_category(), std::string(what));
}

/// Passes on the result of a system call, or throws if it is negative.
template <typename Result>
Result check(Result result, std::string_view what) {
    if (result < 0) fail_system(what);
    return result;
}

/// This host lacks room or rights, or its disk is bad. The job is not to blame, and may do better elsewhere
/// or later.
struct HostTrouble : std::runtime_error {
    using runtime_error::runtime_error;
};

inline bool is_host_trouble(const std::exception& error) {
    const auto* system = dynamic_cast<const std::system_error*>(&error);
    for (const int code : {ENOSPC, EDQUOT, EROFS, EACCES, ENOTDIR, EIO, EMFILE, ENFILE}) {
        if (system != nullptr && system->code().value() == code) return true;
    }
    return dynamic_cast<const HostTrouble*>(&error) != nullptr;
}

/// Returns `action()`, and puts `name` before the text of any failure.
template <typename Action>
auto naming(const std::string& name, Action action) {
    try {
        return action();
    } catch (const std::exception& error) {
        if (is_host_trouble(error)) throw HostTrouble(fmt::format("{}: {}", name, error.what()));
        fail("{}: {}", name, error.what());
    }
}

}  // namespace pressfeed::io
