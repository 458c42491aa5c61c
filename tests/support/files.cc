#include "tests/support/files.h"

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

#include "io/error.h"

namespace pressfeed::test {

namespace fs = std::filesystem;

Folder::Folder() {
    std::string pattern = fs::temp_directory_path() / "pressfeed-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) io::fail_system(pattern);
    path_ = pattern;
}

Folder::~Folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

std::string read_text(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

ByteVector read_file(const std::string& path) {
    if (!fs::exists(path)) io::fail("{} is missing", path);
    const std::string text = read_text(path);
    return {text.begin(), text.end()};
}

void write_file(const std::string& path, const ByteVector& bytes) {
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

std::string write_text(const std::string& path, const std::string& text) {
    write_file(path, {text.begin(), text.end()});
    return path;
}

Names list_folder(const std::string& path) {
    Names names;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(path, ignored)) names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
}

ByteVector random_bytes(std::size_t count, unsigned seed) {
    std::minstd_rand random(seed + 1);
    ByteVector bytes(count);
    for (std::uint8_t& byte : bytes) byte = random() >> 8;
    return bytes;
}

std::string error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const std::exception& error) {
        return error.what();
    }
    return "no error";
}

}  // namespace pressfeed::test
