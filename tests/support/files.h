#pragma once
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace pressfeed::test {

using ByteVector = std::vector<std::uint8_t>;
using Names = std::vector<std::string>;

/// A folder that lasts as long as the test.
class Folder {
public:
    Folder();
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();

    std::string operator/(const std::string& name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

ByteVector read_file(const std::string& path);
std::string read_text(const std::string& path);
void write_file(const std::string& path, const ByteVector& bytes);
/// Returns `path`.
std::string write_text(const std::string& path, const std::string& text);
/// Sorted, hidden ones included. Empty if there is no such folder.
Names list_folder(const std::string& path);
ByteVector random_bytes(std::size_t count, unsigned seed);

/// The text of the exception that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

}  // namespace pressfeed::test

#define EXPECT_CONTAINS(text, part) \
    EXPECT_PRED_FORMAT2(testing::IsSubstring, std::string(part), std::string(text))
