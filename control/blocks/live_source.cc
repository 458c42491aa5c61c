#include "control/blocks/live_source.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "io/error.h"
#include "io/random.h"
#include "io/thread/threads.h"
#include "rip/source/netpbm.h"

namespace pressfeed::control {
namespace {

constexpr std::uint64_t kBlocksAhead = 64;

}  // namespace

std::shared_ptr<LiveSource> LiveSource::next_in(int fd) {
    fcntl(fd, F_SETPIPE_SZ, 1 << 20);  // Fewer turns between the writer and us, if it is a pipe.
    std::string text;
    for (char next = 0; io::check(TEMP_FAILURE_RETRY(read(fd, &next, 1)), "cannot read") == 1;) {
        if (text.empty() && std::isspace(static_cast<unsigned char>(next)) != 0) continue;
        text += next;
        if (const auto header = rip::NetpbmHeader::parse(text))
            return std::make_shared<LiveSource>(fd, text, header->row_bytes(), header->size.height);
    }
    if (!text.empty()) io::fail("the stream ends inside a header");
    return nullptr;
}

LiveSource::LiveSource(int fd, std::string header, std::uint64_t row_bytes, std::uint32_t rows)
    : fd_(fd), header_(std::move(header)), row_bytes_(row_bytes) {
    const std::array id{io::random_number(), io::random_number()};
    input_.set_id(id.data(), sizeof id);
    input_.set_size(header_.size() + row_bytes * rows);
    input_.set_live(true);
}

std::shared_ptr<io::InputFile> LiveSource::header() const {
    return std::make_shared<io::InputFile>(
        input_.size(), [text = header_](std::uint64_t offset, io::Bytes out) {
            std::ranges::fill(out, 0);
            if (offset < text.size()) text.copy(reinterpret_cast<char*>(out.data()), out.size(), offset);
        });
}

void LiveSource::read_blocks() {
    io::name_thread("live input");
    std::unique_lock lock(mutex_);
    try {
        while (read_ < block_count(input_)) {
            changed_.wait(lock, [this] { return read_ <= wanted_ + kBlocksAhead || !error_.empty(); });
            if (!error_.empty()) return;
            auto block = std::make_shared<std::vector<std::uint8_t>>(block_size(input_, read_));
            std::size_t done =
                read_ == 0 ? header_.copy(reinterpret_cast<char*>(block->data()), header_.size()) : 0;
            lock.unlock();
            while (done < block->size()) {
                if (io::wait_readable({closed_.fd(), fd_}) == closed_.fd()) return;
                const ssize_t got = io::check(
                    TEMP_FAILURE_RETRY(read(fd_, block->data() + done, block->size() - done)), "cannot read");
                if (got == 0) io::fail("the stream ends before its image does");
                done += got;
            }
            lock.lock();
            if (read_ == 0 || read_ >= released_) blocks_[read_] = std::move(block);
            ++read_;
            changed_.notify_all();
        }
    } catch (const std::exception& error) {
        if (!lock) lock.lock();
        error_ = error.what();
        changed_.notify_all();
    }
}

Block LiveSource::block(std::uint64_t number) {
    std::unique_lock lock(mutex_);
    if (number >= block_count(input_)) io::fail("there is no such block");
    // It starts only now, so that it inherits the signals that the job has blocked.
    if (!reader_.joinable()) reader_ = std::jthread([this] { read_blocks(); });
    wanted_ = std::max(wanted_, number);
    changed_.notify_all();
    changed_.wait(lock, [&] { return read_ > number || !error_.empty(); });
    if (read_ <= number) throw std::runtime_error(error_);
    if (!blocks_.contains(number)) io::fail("that block has been printed");
    return blocks_.at(number);
}

void LiveSource::release_above(std::uint32_t row) {
    const std::lock_guard lock(mutex_);
    released_ = std::max(
        released_, std::min((header_.size() + row * row_bytes_) / kBlockBytes, block_count(input_) - 1));
    // The first has the header, which every producer that joins reads.
    if (released_ > 0) blocks_.erase(blocks_.upper_bound(0), blocks_.lower_bound(released_));
}

void LiveSource::skip_rest() {
    release_above(~0U >> 1);
    block(block_count(input_) - 1);
}

bool LiveSource::next_has_come() {
    const std::lock_guard lock(mutex_);
    return read_ == block_count(input_) && io::wait_readable({fd_}, std::chrono::milliseconds(0)) >= 0;
}

void LiveSource::close() {
    const std::lock_guard lock(mutex_);
    if (error_.empty()) error_ = "cancelled";
    closed_.ring();
    changed_.notify_all();
}

std::string LiveSource::error() {
    const std::lock_guard lock(mutex_);
    return error_;
}

}  // namespace pressfeed::control
