#include "control/http/client.h"

#include <httplib.h>

namespace pressfeed::control {
namespace {

class LibraryClient final : public HttpClient {
public:
    LibraryClient(const std::string& url, std::chrono::milliseconds patience) : client_(url) {
        client_.set_keep_alive(true);
        client_.set_tcp_nodelay(true);
        client_.set_connection_timeout(std::chrono::milliseconds(500));
        client_.set_read_timeout(patience);
    }

    Reply post_json(const std::string& path, const std::string& body) override {
        const httplib::Result result = client_.Post(path, body, "application/json");
        return result ? Reply{result->status, result->body} : Reply{0, httplib::to_string(result.error())};
    }

private:
    httplib::Client client_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] HttpClient* pressfeed_http_client(
    const std::string& url, std::chrono::milliseconds patience) {
    return new LibraryClient(url, patience);
}

}  // namespace pressfeed::control
