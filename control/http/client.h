#pragma once
#include <chrono>
#include <memory>
#include <string>

namespace pressfeed::control {

/// A connection to one server, for one thread. It is made in a module, because loading OpenSSL would add 5 ms
/// to every command.
class HttpClient {
public:
    struct Reply {
        int status = 0;  // If it is 0, `body` says why there was no answer.
        std::string body;
    };
    using Make = HttpClient*(const std::string& url, std::chrono::milliseconds patience);

    virtual ~HttpClient() = default;
    virtual Reply post_json(const std::string& path, const std::string& body) = 0;
};

}  // namespace pressfeed::control
