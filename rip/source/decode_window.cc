#include "rip/source/decode_window.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "io/memory/memory.h"
#include "io/thread/account.h"
#include "io/thread/threads.h"
#include "rip/tone.h"

namespace pressfeed::rip {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;
constexpr std::int64_t kWindowBlocks = 64;
// The rest of the window stays behind the readers, for a band that starts a little late.
constexpr std::int64_t kReadAheadBlocks = 24;
constexpr std::int64_t kNone = -1;

/// Block b of the image is held in place b % kWindowBlocks.
class Window {
public:
    /// What the window knows of a reader.
    struct Claim {
        std::int64_t block = kNone;
        bool reading = false;  // Otherwise it is waiting for the block.
    };

    Window(std::unique_ptr<Decoder> decoder, MakeDecoder reopen)
        : row_bytes(decoder->image.row_bytes()),
          block_rows(std::max<std::size_t>(1, kBlockBytes / row_bytes)),
          height_(decoder->image.size.height),
          blocks_(io::divide_up(height_, block_rows)),
          memory_(std::min<std::size_t>(height_, kWindowBlocks * block_rows) * row_bytes + kRowSlackBytes +
                  gaps()),
          decoder_(std::move(decoder)),
          reopen_(std::move(reopen)),
          thread_(io::Charged([this](const std::stop_token& stop) { run(stop); })) {}

    void join(Claim& claim) {
        const std::lock_guard lock(mutex_);
        claims_.push_back(&claim);
    }

    void leave(Claim& claim) {
        rest(claim);
        const std::lock_guard lock(mutex_);
        std::erase(claims_, &claim);
    }

    void rest(Claim& claim) {
        const std::lock_guard lock(mutex_);
        claim = {};
        room_.notify_one();
    }

    /// Waits for `block`, which then stays until the claim moves.
    const std::uint8_t* acquire(Claim& claim, std::int64_t block) {
        std::unique_lock lock(mutex_);
        claim = {block, false};
        wanted_ = std::max(wanted_, block);
        room_.notify_one();
        decoded_.wait(lock, [&] { return holds(block) || failure_; });
        if (!holds(block)) std::rethrow_exception(failure_);
        claim.reading = true;
        return place_of(block);
    }

    const std::size_t row_bytes;
    const std::uint32_t block_rows;

private:
    // Kernels read past a block's end, so the gap after it must not be memory that the decoder writes.
    [[nodiscard]] std::size_t gaps() const { return std::min(blocks_, kWindowBlocks) * kRowSlackBytes; }
    [[nodiscard]] std::uint8_t* place_of(std::int64_t block) const {
        return memory_.data() + block % kWindowBlocks * (block_rows * row_bytes + kRowSlackBytes);
    }
    [[nodiscard]] bool holds(std::int64_t block) const { return block >= oldest_ && block < next_; }

    [[nodiscard]] bool someone_fell_behind() const {
        return std::ranges::any_of(
            claims_, [this](const Claim* claim) { return claim->block != kNone && claim->block < oldest_; });
    }

    [[nodiscard]] bool nobody_reads() const {
        return std::ranges::none_of(claims_, [](const Claim* claim) { return claim->reading; });
    }

    [[nodiscard]] bool may_advance() const {
        return next_ < blocks_ && next_ <= wanted_ + kReadAheadBlocks &&
               std::ranges::none_of(claims_, [this](const Claim* claim) {
                   return claim->block != kNone && claim->block <= next_ - kWindowBlocks;
               });
    }

    void run(const std::stop_token& stop) {
        io::name_thread("decode");
        std::unique_lock lock(mutex_);
        try {
            while (room_.wait(lock, stop, [this] {
                return someone_fell_behind() ? nobody_reads() : may_advance();
            }) && !stop.stop_requested()) {
                if (someone_fell_behind()) start_again();
                decode_next(lock);
            }
        } catch (...) {
            if (!lock) lock.lock();
            failure_ = std::current_exception();
            decoded_.notify_all();
        }
    }

    void start_again() {
        decoder_ = reopen_();
        oldest_ = next_ = wanted_ = 0;
        for (const Claim* claim : claims_) wanted_ = std::max(wanted_, claim->block);
    }

    void decode_next(std::unique_lock<std::mutex>& lock) {
        oldest_ = std::max(oldest_, next_ + 1 - kWindowBlocks);
        const auto first_row = static_cast<std::uint32_t>(next_ * block_rows);
        std::uint8_t* place = place_of(next_);
        lock.unlock();
        decoder_->decode(first_row, std::min(block_rows, height_ - first_row), place);
        lock.lock();
        ++next_;
        decoded_.notify_all();
    }

    const std::uint32_t height_;
    const std::int64_t blocks_;
    io::Memory memory_;
    std::unique_ptr<Decoder> decoder_;
    MakeDecoder reopen_;

    std::mutex mutex_;
    std::condition_variable decoded_;
    std::condition_variable_any room_;
    std::vector<Claim*> claims_;
    std::int64_t oldest_ = 0;  // The blocks from here up to next_ are held.
    std::int64_t next_ = 0;
    std::int64_t wanted_ = 0;  // The furthest that a reader has asked for.
    std::exception_ptr failure_;
    std::jthread thread_;
};

class WindowReader final : public RowReader {
public:
    explicit WindowReader(std::shared_ptr<Window> window) : window_(std::move(window)) {
        window_->join(claim_);
    }
    WindowReader(const WindowReader&) = delete;
    WindowReader& operator=(const WindowReader&) = delete;
    ~WindowReader() override { window_->leave(claim_); }

    const std::uint8_t* row(std::uint32_t y) override {
        const std::int64_t block = y / window_->block_rows;
        if (block != claim_.block || !claim_.reading) rows_ = window_->acquire(claim_, block);
        return rows_ + y % window_->block_rows * window_->row_bytes;
    }

    void rest() override { window_->rest(claim_); }

private:
    std::shared_ptr<Window> window_;
    Window::Claim claim_;  // Only this thread writes it, under the window's lock.
    const std::uint8_t* rows_ = nullptr;
};

}  // namespace

MakeReader decode_once(std::unique_ptr<Decoder> decoder, MakeDecoder reopen) {
    return [window = std::make_shared<Window>(std::move(decoder), std::move(reopen))] {
        return std::make_unique<WindowReader>(window);
    };
}

}  // namespace pressfeed::rip
