#include "rip/source/spool.h"

#include "io/file/user_folders.h"

namespace pressfeed::rip {

namespace fs = std::filesystem;

fs::path make_spool_folder(const Spool& spool) {
    fs::path folder = spool.folder.empty() ? io::user_folder("XDG_CACHE_HOME", ".cache", "--spool") / "spool"
                                           : spool.folder;
    std::error_code error;
    // It holds customers' artwork.
    if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
    if (error) io::fail_system(folder.native() + ": cannot write in this folder", error.value());
    return folder;
}

}  // namespace pressfeed::rip
