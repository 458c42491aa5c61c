#include "io/file/staging_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "io/error.h"

namespace pressfeed::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHiddenPrefix = ".pressfeed-partial-";
constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

// An empty folder may belong to a process that has made it and not yet locked it.
void remove_abandoned(const fs::path& destination) {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(destination, ignored)) {
        if (!entry.path().filename().native().starts_with(kHiddenPrefix)) continue;
        if (fs::is_empty(entry, ignored)) continue;
        const int fd = open(entry.path().c_str(), kFolderFlags | O_NOFOLLOW);
        if (fd < 0) continue;
        const Descriptor folder(fd, "open");
        if (flock(fd, LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry, ignored);
    }
}

}  // namespace

StagingFolder::StagingFolder(fs::path destination) : destination_(std::move(destination)) {
    if (destination_.empty()) destination_ = ".";
    const std::string what = fmt::format("{}: cannot write in this folder", destination_.native());
    std::error_code error;
    fs::create_directories(destination_, error);
    if (error) fail_system(what, error.value());
    remove_abandoned(destination_);

    std::string pattern = destination_ / fmt::format("{}XXXXXX", kHiddenPrefix);
    if (mkdtemp(pattern.data()) == nullptr) fail_system(what);
    hidden_ = pattern;
    lock_ = Descriptor(open(hidden_.c_str(), kFolderFlags), what);
    flock(lock_.get(), LOCK_EX);  // Where locks are not supported, nobody else gets one either.
    fs::create_directory(hidden_ / "locked", error);
}

StagingFolder::~StagingFolder() {
    std::error_code ignored;
    fs::remove_all(hidden_, ignored);
}

void StagingFolder::require_space(std::uint64_t bytes) const {
    const fs::space_info space = fs::space(destination_);
    // Some network and user-space file systems report no capacity at all.
    if (space.capacity != 0 && space.available < bytes) {
        throw HostTrouble(fmt::format("{}: not enough disk space: the job needs {} MiB and {} MiB are free",
                                      destination_.native(), (bytes >> 20) + 1, space.available >> 20));
    }
}

Descriptor StagingFolder::create(const std::string& name, std::uint64_t bytes) {
    const std::string what = final_path(name) + ": cannot write";
    // Find out now what would make the rename fail at the end.
    std::error_code error;
    const fs::file_status existing = fs::status(final_path(name), error);
    if (fs::is_directory(existing)) fail_system(what, EISDIR);
    if (fs::is_other(existing)) fail("{}: it is a device or a pipe, not a file", what);
    if (error == std::errc::filename_too_long) fail_system(what, ENAMETOOLONG);

    Descriptor file(open(staged_path(names_.size()).c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
                    what);
    names_.push_back(name);
    // What was private stays so. Some file systems have no permissions to set.
    if (fs::is_regular_file(existing))
        fchmod(file.get(), static_cast<mode_t>(existing.permissions() & fs::perms::all));
    set_aside(file.get(), bytes, what);
    return file;
}

void StagingFolder::commit() {
    for (std::size_t moved = 0; moved < names_.size(); ++moved) {
        if (std::rename(staged_path(moved).c_str(), final_path(names_[moved]).c_str()) == 0) continue;
        const int error = errno;
        for (std::size_t i = 0; i < moved; ++i) unlink(final_path(names_[i]).c_str());
        fail_system(final_path(names_[moved]) + ": cannot write", error);
    }
    names_.clear();
}

void StagingFolder::sync() const {
    const std::string what = destination_.native() + ": cannot sync";
    const Descriptor folder(open(destination_.c_str(), kFolderFlags), what);
    // Some file systems do not sync folders.
    if (fsync(folder.get()) != 0 && errno != EINVAL) fail_system(what);
}

// Staged names end in .part, so that a program that watches for finished files leaves them alone.
fs::path StagingFolder::staged_path(std::size_t index) const {
    return hidden_ / fmt::format("{}.part", index);
}

}  // namespace pressfeed::io
