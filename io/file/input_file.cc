#include "io/file/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/error.h"

namespace pressfeed::io {
namespace {

struct stat status_of(const Descriptor& fd) {
    struct stat status {};
    check(fstat(fd.get(), &status), "cannot read");
    return status;
}

}  // namespace

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const std::string& path)
    : fd_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), "cannot open") {
    const struct stat status = status_of(fd_);
    if (S_ISDIR(status.st_mode)) fail("is a folder, not a file");
    if (!S_ISREG(status.st_mode)) fail("is not a regular file");
    size_ = status.st_size;
}

std::size_t InputFile::read_some(std::uint64_t offset, Bytes out) const {
    require_wanted();
    if (fetch_) {
        out = out.first(std::min(out.size(), size_ - std::min(offset, size_)));
        fetch_(offset, out);
        return out.size();
    }
    std::size_t done = 0;
    while (done < out.size() && offset + done < size_) {
        const auto at = static_cast<off_t>(offset + done);
        const ssize_t got = TEMP_FAILURE_RETRY(pread(fd_.get(), &out[done], out.size() - done, at));
        if (check(got, "cannot read") == 0) break;
        done += got;
    }
    return done;
}

void InputFile::read(std::uint64_t offset, Bytes out) const {
    if (read_some(offset, out) < out.size()) fail("the file is truncated");
}

void InputFile::require_wanted() const {
    if (abandoned_) fail("reading was cancelled");
}

void InputFile::read_no_further_than_asked() const { posix_fadvise(fd(), 0, 0, POSIX_FADV_RANDOM); }

void InputFile::forget_pages(std::uint64_t end) const {
    posix_fadvise(fd(), 0, static_cast<off_t>(end), POSIX_FADV_DONTNEED);
}

std::uint64_t InputFile::revision() const {
    if (fetch_) return 0;
    const struct stat status = status_of(fd_);
    const auto written = static_cast<std::uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 +
                         static_cast<std::uint64_t>(status.st_mtim.tv_nsec);
    return written ^ (static_cast<std::uint64_t>(status.st_size) << 20);
}

}  // namespace pressfeed::io
