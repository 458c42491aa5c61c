#include "io/file/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "io/error.h"
#include "io/uring/uring.h"

namespace pressfeed::io {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBlockBytes = 1 << 20;
constexpr std::size_t kMaxInFlight = 12;
// A disk that takes longer than this for a block is slower than the page cache.
constexpr auto kPatience = 3ms;

}  // namespace

WriteQueue::WriteQueue(std::size_t files)
    : memory_((files + kMaxInFlight) * kBlockBytes), blocks_(files + kMaxInFlight) {
    for (std::size_t i = blocks_.size(); i-- > 0;) {
        blocks_[i].bytes = memory_.bytes().subspan(i * kBlockBytes, kBlockBytes);
        free_.push_back(&blocks_[i]);
    }
    try {
        uring_ = std::make_unique<Uring>(kMaxInFlight);
    } catch (const std::system_error&) {
        free_.clear();  // Files then go through the page cache.
    }
}

WriteQueue::~WriteQueue() {
    try {
        while (in_flight_ > 0) reap(kForever);
    } catch (const std::exception&) {
        // The files are gone already, and the kernel holds the pages that it is still reading.
    }
}

void WriteQueue::reap(std::chrono::milliseconds timeout) {
    const auto take = [this](Uring::Completion done) {
        Block& block = blocks_[done.tag];
        --in_flight_;
        free_.push_back(&block);
        if (OutputFile* file = std::exchange(block.file, nullptr)) {
            --file->in_flight_;
            // The second try works if only direct I/O was refused, and otherwise tells the cause.
            if (done.result != kBlockBytes) file->write_cached(block.offset, block.bytes);
        }
    };
    uring_->complete(take, timeout);
}

OutputFile::OutputFile(WriteQueue& queue, Descriptor file, std::string what, std::uint64_t bytes)
    : queue_(queue), file_(std::move(file)), what_(std::move(what)) {
    if (bytes < 4 * kBlockBytes || queue.free_.empty()) return;
    const int direct =
        open(fmt::format("/proc/self/fd/{}", file_.get()).c_str(), O_WRONLY | O_DIRECT | O_CLOEXEC);
    if (direct < 0) return;
    direct_ = Descriptor(direct, what_);
    filling_ = queue.free_.back();
    queue.free_.pop_back();
}

OutputFile::~OutputFile() {
    if (filling_ != nullptr) queue_.free_.push_back(filling_);
    for (WriteQueue::Block& block : queue_.blocks_) {
        if (block.file == this) block.file = nullptr;
    }
}

void OutputFile::write(std::uint64_t offset, ConstBytes bytes) {
    if (offset != size_) stop_direct_writes();
    if (filling_ == nullptr) {
        write_cached(offset, bytes);
        size_ = std::max(size_, offset + bytes.size());
        return;
    }
    while (!bytes.empty()) {
        const ConstBytes part = bytes.first(std::min(bytes.size(), kBlockBytes - size_ % kBlockBytes));
        std::ranges::copy(part, &filling_->bytes[size_ % kBlockBytes]);
        size_ += part.size();
        bytes = bytes.subspan(part.size());
        if (size_ % kBlockBytes == 0) send_block();
    }
}

void OutputFile::send_block() {
    filling_->offset = size_ - kBlockBytes;
    if (queue_.free_.empty()) queue_.reap(kPatience);
    if (queue_.free_.empty()) return write_cached(filling_->offset, filling_->bytes);

    io_uring_sqe* entry = queue_.uring_->next_entry();
    io_uring_prep_write(entry, direct_.get(), filling_->bytes.data(), kBlockBytes, filling_->offset);
    io_uring_sqe_set_data64(entry, filling_ - queue_.blocks_.data());
    filling_->file = this;
    ++in_flight_;
    ++queue_.in_flight_;
    filling_ = queue_.free_.back();
    queue_.free_.pop_back();
    queue_.reap(0ms);
}

void OutputFile::stop_direct_writes() {
    if (filling_ == nullptr) return;
    write_cached(size_ - size_ % kBlockBytes, filling_->bytes.first(size_ % kBlockBytes));
    queue_.free_.push_back(std::exchange(filling_, nullptr));
    while (in_flight_ > 0) queue_.reap(kForever);
}

void OutputFile::write_cached(std::uint64_t offset, ConstBytes bytes) {
    write_all_at(file_.get(), offset, bytes, what_);
}

void OutputFile::close() {
    stop_direct_writes();
    file_.close(what_);
}

}  // namespace pressfeed::io
