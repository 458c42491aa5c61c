#include "io/disk/disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "io/error.h"
#include "io/uring/uring.h"

namespace pressfeed::io {
namespace {

/// What the two ways to a file have in common: the transfers that are not known to be done.
class FileQueue : public DiskQueue {
public:
    FileQueue(int fd, Direction direction, const std::string& name)
        : fd_(fd),
          reading_(direction == Direction::read),
          what_(name + (reading_ ? ": cannot read" : ": cannot write")),
          file_end_(reading_ ? check(lseek(fd, 0, SEEK_END), what_) : ~0ULL) {}

    void add(std::uint64_t offset, Bytes bytes) override { transfers_.push_back({offset, bytes}); }

protected:
    struct Transfer {
        std::uint64_t offset;
        Bytes left;
    };

    /// Takes the result of a read or write, which may have done only a part.
    void advance(Transfer& transfer, std::int64_t result) const {
        if (result < 0) fail_system(what_, static_cast<int>(-result));
        if (result == 0) fail("{}: the file is shorter than it was", what_);
        transfer.offset += result;
        transfer.left = transfer.offset >= file_end_ ? Bytes() : transfer.left.subspan(result);
    }

    Transfer& transfer(std::uint64_t number) { return transfers_[number - finished_]; }
    [[nodiscard]] std::uint64_t added() const { return finished_ + transfers_.size(); }

    const int fd_;
    const bool reading_;
    const std::string what_;
    const std::uint64_t file_end_;
    std::deque<Transfer> transfers_;
    std::uint64_t finished_ = 0;
    std::uint64_t started_ = 0;
};

class DirectQueue final : public FileQueue {
public:
    using FileQueue::FileQueue;

    ~DirectQueue() override {
        try {
            while (in_flight_ > 0) uring_.complete([this](Uring::Completion) { --in_flight_; });
        } catch (const std::exception&) {
            // The kernel holds the pages that it is still using.
        }
    }

    void finish(std::uint64_t count) override {
        do {
            while (started_ < added() && in_flight_ < kDepth) start(started_++);
            const auto take = [this](Uring::Completion done) {
                --in_flight_;
                advance(transfer(done.tag), done.result);
                if (!transfer(done.tag).left.empty()) start(done.tag);
            };
            uring_.complete(take, finished_ < count ? kForever : std::chrono::milliseconds(0));
            for (; !transfers_.empty() && transfers_.front().left.empty(); ++finished_)
                transfers_.pop_front();
        } while (finished_ < count || (started_ < added() && in_flight_ < kDepth));
    }

private:
    // Past the block layer's own depth, commonly 256 for both directions, io_uring turns to threads.
    static constexpr unsigned kDepth = 96;

    void start(std::uint64_t number) {
        const auto [offset, bytes] = transfer(number);
        io_uring_sqe* entry = uring_.next_entry();
        io_uring_prep_rw(reading_ ? IORING_OP_READ : IORING_OP_WRITE, entry, fd_, bytes.data(),
                         std::min<std::size_t>(bytes.size(), 1 << 30), offset);
        io_uring_sqe_set_data64(entry, number);
        ++in_flight_;
    }

    Uring uring_{kDepth};
    unsigned in_flight_ = 0;
};

/// Reads are announced long before they are made, and writes are pushed out at once. Either way the
/// pages are dropped when the transfer is done.
class CachedQueue final : public FileQueue {
public:
    using FileQueue::FileQueue;

    void finish(std::uint64_t count) override {
        for (; started_ < added(); ++started_) {
            const auto [offset, bytes] = transfer(started_);
            if (reading_) {
                // The kernel cuts each piece of advice down to the read-ahead size, by default this much.
                constexpr std::size_t kMostAtOnce = 128 << 10;
                for (std::size_t at = 0; at < bytes.size(); at += kMostAtOnce)
                    advise(offset + at, std::min(kMostAtOnce, bytes.size() - at), POSIX_FADV_WILLNEED);
            } else {
                move(transfer(started_));
                push(transfer(started_), SYNC_FILE_RANGE_WRITE);
            }
        }
        for (; finished_ < count; ++finished_, transfers_.pop_front()) {
            const Transfer& oldest = transfers_.front();
            if (reading_) {
                move(oldest);
            } else {
                push(oldest,
                     SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
            }
            advise(oldest.offset, oldest.left.size(), POSIX_FADV_DONTNEED);
        }
    }

private:
    void move(Transfer transfer) const {
        while (!transfer.left.empty()) {
            const auto at = static_cast<off_t>(transfer.offset);
            const ssize_t result = reading_ ? pread(fd_, transfer.left.data(), transfer.left.size(), at)
                                            : pwrite(fd_, transfer.left.data(), transfer.left.size(), at);
            advance(transfer, result < 0 ? -errno : result);
        }
    }

    // A failed write-back is reported once, so the fsync at the end would not repeat it.
    void push(const Transfer& transfer, unsigned flags) const {
        check(sync_file_range(fd_, static_cast<off_t>(transfer.offset), std::ssize(transfer.left), flags),
              what_);
    }

    void advise(std::uint64_t offset, std::size_t bytes, int advice) const {
        posix_fadvise(fd_, static_cast<off_t>(offset), static_cast<off_t>(bytes), advice);
    }
};

class FileDisk final : public Disk {
public:
    FileDisk(int fd, std::string name, bool direct) : name_(std::move(name)) {
        device = device_of(fd);
        cached = !direct || !open_direct(fd);
        if (!cached) return;
        file_ = reopen(fd, 0);
        posix_fadvise(file_.get(), 0, 0, POSIX_FADV_RANDOM);  // We say what to read ahead.
    }

    std::unique_ptr<DiskQueue> open_queue(Direction direction) override {
        if (cached) return std::make_unique<CachedQueue>(file_.get(), direction, name_);
        return std::make_unique<DirectQueue>(file_.get(), direction, name_);
    }

private:
    bool open_direct(int fd) {
        struct statx status {};
        // Linux tells from 6.1 on, and 0 means that it would only pretend. A page suits every disk before
        // that.
        const bool told = statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &status) == 0 &&
                          (status.stx_mask & STATX_DIOALIGN) != 0;
        const std::size_t needed =
            told ? std::max(status.stx_dio_offset_align, status.stx_dio_mem_align) : kPageBytes;
        if (needed == 0 || needed > kPageBytes) return false;
        try {
            const Uring probe(1);
            file_ = reopen(fd, O_DIRECT);
        } catch (const std::system_error&) {
            return false;
        }
        sector = needed;
        return true;
    }

    /// A description of its own, so that its flags and advice do not reach the caller's.
    [[nodiscard]] Descriptor reopen(int fd, int flags) const {
        const int access = fcntl(fd, F_GETFL) & O_ACCMODE;
        return {open(fmt::format("/proc/self/fd/{}", fd).c_str(), access | flags | O_CLOEXEC), name_};
    }

    std::string name_;
    Descriptor file_;
};

}  // namespace

std::unique_ptr<Disk> open_disk(int fd, const std::string& name, bool direct) {
    return std::make_unique<FileDisk>(fd, name, direct);
}

}  // namespace pressfeed::io
