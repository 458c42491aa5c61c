#pragma once
#include <condition_variable>
#include <map>

#include "control/blocks/protocol.h"
#include "io/file/input_file.h"

namespace pressfeed::control {

/// One PAM or PNM image on a pipe, as blocks in memory. It is read a little ahead of what is asked for, so
/// the writer goes at the producers' pace.
class LiveSource {
public:
    /// Reads the next image's header. Null at the end of the stream.
    static std::shared_ptr<LiveSource> next_in(int fd);

    LiveSource(int fd, std::string header, std::uint64_t row_bytes, std::uint32_t rows);
    LiveSource(const LiveSource&) = delete;
    LiveSource& operator=(const LiveSource&) = delete;
    ~LiveSource() { close(); }

    [[nodiscard]] const wire::Input& input() const { return input_; }
    /// A file of the right size that has only the header.
    [[nodiscard]] std::shared_ptr<io::InputFile> header() const;

    /// Waits for it. Throws if it has been let go, or the stream ends before it.
    Block block(std::uint64_t number);
    /// No band needs the rows above this one any more.
    void release_above(std::uint32_t row);
    /// Reads the image to its end, so that the next can be found. Throws if it is cut short.
    void skip_rest();
    /// True once it has been read to its end, and more of the stream, or its end, can be read.
    [[nodiscard]] bool next_has_come();
    /// Ends calls that wait.
    void close();
    /// Why the stream could not be read, if it could not.
    [[nodiscard]] std::string error();

private:
    void read_blocks();

    int fd_;
    std::string header_;
    std::uint64_t row_bytes_;
    wire::Input input_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<std::uint64_t, Block> blocks_;
    std::uint64_t read_ = 0;
    std::uint64_t wanted_ = 0;
    std::uint64_t released_ = 0;
    std::string error_;
    io::Doorbell closed_;
    std::jthread reader_;
};

}  // namespace pressfeed::control
