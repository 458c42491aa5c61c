#include "control/protocol/key_file.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "control/protocol/link.h"
#include "io/error.h"
#include "io/file/user_folders.h"

namespace pressfeed::control {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormat = "pressfeed-key-1";

// Linking is all or nothing and never replaces, so nodes that start together end up with one key.
void create(const fs::path& path) {
    const std::string what = path.native() + ": cannot write";
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    std::string draft = path.native() + ".XXXXXX";
    const io::Descriptor file(mkstemp(draft.data()), what);  // With mode 0600.
    const std::string text = key_file_text(Network::new_key());
    const bool linked = write(file.get(), text.data(), text.size()) == std::ssize(text) &&
                        fsync(file.get()) == 0 && (link(draft.c_str(), path.c_str()) == 0 || errno == EEXIST);
    const int error = errno;
    unlink(draft.c_str());
    if (!linked) io::fail_system(what, error);
}

}  // namespace

std::string key_file_text(const std::string& key) { return fmt::format("{} {}\n", kFormat, key); }

std::string load_cluster_key(const std::string& path) {
    const fs::path place = path.empty()
                               ? io::user_folder("XDG_CONFIG_HOME", ".config", "--key") / "cluster.key"
                               : fs::path(path);
    if (path.empty() && !fs::exists(place)) create(place);
    std::ifstream file(place);
    if (!file) io::fail_system(place.native() + ": cannot open");
    std::string format;
    std::string key;
    file >> format >> key;
    if (!format.ends_with(kFormat) || !Network::is_key(key))
        io::fail("{}: not a pressfeed cluster key", place.native());
    return key;
}

}  // namespace pressfeed::control
