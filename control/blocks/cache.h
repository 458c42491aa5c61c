#pragma once
#include <filesystem>
#include <map>

#include "control/blocks/protocol.h"
#include "io/file/input_file.h"

namespace pressfeed::control {

// Asked for at once, so that a round trip is not paid for each block.
constexpr std::uint64_t kRunBlocks = 16;
constexpr std::uint64_t kRunBytes = kRunBlocks * kBlockBytes;

/// One input in a host's cache: a sparse file, of which a block counts as there if its checksum is right. So
/// processes share it with no record of their own, and a crash cannot leave it wrong. It is not evicted while
/// this exists.
class CachedInput {
public:
    CachedInput(wire::Input input, const std::filesystem::path& path);

    /// Makes sure of the blocks that hold these bytes. Another thread or process that is fetching them is
    /// waited for.
    void fetch(std::uint64_t offset, std::uint64_t size, BlockClient& client);
    /// True if the run after the one that ends a read at `end` is not there, and was not the last to be
    /// claimed.
    bool claim_next_run(std::uint64_t end);
    /// For when it is whole. Returns once it would outlast a power cut.
    void sync();
    [[nodiscard]] Block block(std::uint64_t number) const;
    /// Right wherever it has been fetched.
    [[nodiscard]] const std::shared_ptr<io::InputFile>& file() const { return file_; }
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    void fetch_run(std::uint64_t first, std::uint64_t end, BlockClient& client);

    wire::Input input_;
    std::filesystem::path path_;
    io::Descriptor in_use_;
    std::shared_ptr<io::InputFile> file_;
    std::vector<std::atomic<bool>> checked_;
    std::atomic<std::uint64_t> claimed_ = 0;
    std::atomic<bool> synced_ = false;
};

struct CacheOptions {
    std::filesystem::path folder;  // If empty, in the user's cache folder.
    std::uint64_t limit = std::uint64_t{20} << 30;
};

/// Makes it if it is missing, and names it if it has no name.
void make_folder(CacheOptions& options);

/// Inputs by their content. Those used longest ago make room for new ones. Any thread may use it.
class InputCache {
public:
    explicit InputCache(CacheOptions options) : options_(std::move(options)) {}

    /// Throws if it does not fit beside those that are in use.
    std::shared_ptr<CachedInput> open(const wire::Input& input);
    /// Null unless it is open.
    std::shared_ptr<CachedInput> find(const std::string& id);

private:
    void make_room(std::uint64_t bytes);

    CacheOptions options_;
    std::mutex mutex_;
    std::map<std::string, std::weak_ptr<CachedInput>> open_;
    // The same files often come again at once, and are then not checked again.
    std::list<std::shared_ptr<CachedInput>> recent_;
};

/// Reads all of it.
wire::Input describe_input(const io::InputFile& file);

}  // namespace pressfeed::control
