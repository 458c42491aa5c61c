#pragma once
#include <memory>
#include <string>
#include <vector>

#include "io/memory/memory.h"

namespace pressfeed::io {

class Uring;
class OutputFile;

/// Blocks on their way to disk, shared by the files that one thread writes at once. It outlives them.
class WriteQueue {
public:
    explicit WriteQueue(std::size_t files);
    WriteQueue(const WriteQueue&) = delete;
    WriteQueue& operator=(const WriteQueue&) = delete;
    ~WriteQueue();

private:
    friend class OutputFile;
    struct Block {
        Bytes bytes;
        OutputFile* file = nullptr;  // While it is being written.
        std::uint64_t offset = 0;
    };

    void reap(std::chrono::milliseconds timeout);

    Memory memory_;
    std::vector<Block> blocks_;
    std::vector<Block*> free_;
    std::size_t in_flight_ = 0;
    std::unique_ptr<Uring> uring_;  // Null where there is none.
};

/// A new file that is written mostly from start to end.
///
/// Filling the page cache takes as much processor time as rendering does, so a large file goes straight
/// to disk while the caller works on. The cache takes over whenever that fails or the disk falls behind.
class OutputFile {
public:
    /// `what` starts every error message. The file already has `bytes` of space, and will be no shorter.
    OutputFile(WriteQueue& queue, Descriptor file, std::string what, std::uint64_t bytes);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    /// The end of what has been written.
    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// Anywhere but at size(), this is slow, and so is every write after it.
    void write(std::uint64_t offset, ConstBytes bytes);
    void close();

private:
    friend class WriteQueue;

    void send_block();
    void stop_direct_writes();
    void write_cached(std::uint64_t offset, ConstBytes bytes);

    WriteQueue& queue_;
    Descriptor file_;
    Descriptor direct_;
    std::string what_;
    std::uint64_t size_ = 0;
    WriteQueue::Block* filling_ = nullptr;  // Null unless writes are direct.
    std::size_t in_flight_ = 0;
};

}  // namespace pressfeed::io
