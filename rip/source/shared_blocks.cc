#include "rip/source/shared_blocks.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>

#include "io/memory/memory.h"
#include "rip/tone.h"

namespace pressfeed::rip {
namespace {

class Blocks {
public:
    struct Block {
        std::uint32_t number;
        io::Memory rows;
        int users = 0;
        bool ready = false;
    };

    void count_reader(int change) {
        const std::lock_guard lock(mutex_);
        readers_ += change;
    }

    Block* acquire(std::uint32_t number, Decoder& decoder) {
        const std::uint32_t count = io::divide_up(decoder.image.size.height, decoder.block_rows);
        std::unique_lock lock(mutex_);
        for (std::uint32_t ahead = number + 1;;) {
            Block* block = find(number);
            if (block == nullptr) block = decode(number, decoder, lock);
            if (block->ready) {
                ++block->users;
                return block;
            }
            while (find(ahead) != nullptr) ++ahead;
            if (ahead < std::min(count, number + readers_)) {
                decode(ahead++, decoder, lock);
            } else {
                decoded_.wait(lock);
            }
        }
    }

    void release(Block* block) {
        if (block == nullptr) return;
        const std::lock_guard lock(mutex_);
        --block->users;
    }

private:
    Block* find(std::uint32_t number) {
        const auto found = std::ranges::find(blocks_, number, &Block::number);
        return found == blocks_.end() ? nullptr : &*found;
    }

    /// Reuses the block that was decoded longest ago, once there are enough for every reader's band.
    std::list<Block>::iterator make_room(std::size_t bytes) {
        constexpr std::size_t kBytesForEach = 2 << 20;
        const auto idle =
            std::ranges::find_if(blocks_, [](const Block& block) { return block.ready && block.users == 0; });
        if (idle == blocks_.end() ||
            blocks_.size() < readers_ * std::max<std::size_t>(2, kBytesForEach / bytes))
            return blocks_.insert(blocks_.end(), {0, io::Memory(bytes)});
        blocks_.splice(blocks_.end(), blocks_, idle);
        return idle;
    }

    Block* decode(std::uint32_t number, Decoder& decoder, std::unique_lock<std::mutex>& lock) {
        const auto block = make_room(decoder.block_rows * decoder.image.row_bytes() + kRowSlackBytes);
        block->number = number;
        block->ready = false;
        const std::uint32_t first = number * decoder.block_rows;
        lock.unlock();
        try {
            decoder.decode(first, std::min(decoder.block_rows, decoder.image.size.height - first),
                           block->rows.data());
        } catch (...) {
            lock.lock();
            blocks_.erase(block);  // Whoever waits for it will try, and meet the same failure.
            decoded_.notify_all();
            throw;
        }
        lock.lock();
        block->ready = true;
        decoded_.notify_all();
        return &*block;
    }

    std::mutex mutex_;
    std::condition_variable decoded_;
    std::list<Block> blocks_;
    std::uint32_t readers_ = 0;
};

class SharingReader final : public RowReader {
public:
    SharingReader(std::shared_ptr<Blocks> blocks, std::unique_ptr<Decoder> decoder)
        : blocks_(std::move(blocks)), decoder_(std::move(decoder)), row_bytes_(decoder_->image.row_bytes()) {
        blocks_->count_reader(1);
    }
    SharingReader(const SharingReader&) = delete;
    SharingReader& operator=(const SharingReader&) = delete;
    ~SharingReader() override {
        rest();
        blocks_->count_reader(-1);
    }

    const std::uint8_t* row(std::uint32_t y) override {
        if (held_ == nullptr || held_->number != y / decoder_->block_rows) {
            rest();
            held_ = blocks_->acquire(y / decoder_->block_rows, *decoder_);
        }
        return held_->rows.data() + y % decoder_->block_rows * row_bytes_;
    }

    void rest() override { blocks_->release(std::exchange(held_, nullptr)); }

private:
    std::shared_ptr<Blocks> blocks_;
    std::unique_ptr<Decoder> decoder_;
    std::size_t row_bytes_;
    Blocks::Block* held_ = nullptr;
};

}  // namespace

MakeReader share_blocks(MakeDecoder make_decoder) {
    return [blocks = std::make_shared<Blocks>(), make_decoder = std::move(make_decoder)] {
        return std::make_unique<SharingReader>(blocks, make_decoder());
    };
}

}  // namespace pressfeed::rip
