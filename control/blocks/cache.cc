#include "control/blocks/cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sodium.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "io/checksum.h"
#include "io/error.h"
#include "io/file/user_folders.h"
#include "io/thread/threads.h"

namespace pressfeed::control {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".input";
constexpr std::size_t kRecentInputs = 8;

std::string id_of(const wire::Input& input) {
    std::string id(16, '\0');
    std::string summary = std::to_string(input.size());
    for (const std::uint64_t checksum : input.blocks()) summary += fmt::format(" {:x}", checksum);
    crypto_generichash(reinterpret_cast<unsigned char*>(id.data()), id.size(),
                       reinterpret_cast<const unsigned char*>(summary.data()), summary.size(), nullptr, 0);
    return id;
}

}  // namespace

wire::Input describe_input(const io::InputFile& file) {
    wire::Input input;
    input.set_size(file.size());
    if (block_count(input) > 1 << 22) io::fail("a file for a cluster has at most 1 TiB");
    input.mutable_blocks()->Resize(static_cast<int>(block_count(input)), 0);
    io::parallel_for(io::divide_up(block_count(input), kRunBlocks * 4), [&](std::size_t part) {
        std::vector<std::uint8_t> bytes;
        for (std::size_t block = part * kRunBlocks * 4;
             block < std::min((part + 1) * kRunBlocks * 4, block_count(input)); ++block) {
            bytes.resize(block_size(input, block));
            file.read(block * kBlockBytes, bytes);
            input.set_blocks(static_cast<int>(block), io::checksum(bytes));
        }
    });
    input.set_id(id_of(input));
    return input;
}

CachedInput::CachedInput(wire::Input input, const fs::path& path)
    : input_(std::move(input)),
      path_(path),
      in_use_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), path.native()),
      checked_(block_count(input_)) {
    flock(in_use_.get(), LOCK_SH);
    io::check(ftruncate(in_use_.get(), static_cast<off_t>(input_.size())), path.native());
    futimens(in_use_.get(), nullptr);
    file_ = std::make_shared<io::InputFile>(path);
}

void CachedInput::fetch(std::uint64_t offset, std::uint64_t size, BlockClient& client) {
    for (std::uint64_t block = offset / kBlockBytes; block * kBlockBytes < offset + size; ++block) {
        const std::uint64_t run = block - block % kRunBlocks;
        if (!checked_[block]) fetch_run(run, std::min(run + kRunBlocks, block_count(input_)), client);
    }
}

bool CachedInput::claim_next_run(std::uint64_t end) {
    const std::uint64_t first = io::divide_up(end, kRunBytes) * kRunBlocks;
    return first < checked_.size() && !checked_[first] && claimed_.exchange(first) != first;
}

void CachedInput::fetch_run(std::uint64_t first, std::uint64_t end, BlockClient& client) {
    // A lock of this kind belongs to an open file, so each caller has its own.
    const io::Descriptor file(::open(path_.c_str(), O_RDWR | O_CLOEXEC), path_.native());
    struct flock range {
        F_WRLCK, SEEK_SET, static_cast<off_t>(first), 1, 0
    };
    // A frozen process must not hold up the others for long. Fetching twice does no harm.
    for (int tries = 0; tries < 1000 && fcntl(file.get(), F_OFD_SETLK, &range) != 0 && errno == EAGAIN;
         ++tries)
        usleep(1000);
    std::vector<std::uint8_t> bytes;
    for (; first < end; checked_[first++] = true) {
        if (checked_[first]) continue;
        bytes.resize(block_size(input_, first));
        file_->read(first * kBlockBytes, bytes);
        if (io::checksum(bytes) != input_.blocks(static_cast<int>(first))) break;
    }
    if (first == end) return;
    bytes.resize(std::min(end * kBlockBytes, input_.size()) - first * kBlockBytes);
    client.get(input_, first, bytes);
    io::write_all_at(file.get(), first * kBlockBytes, bytes, path_.native());
    while (first < end) checked_[first++] = true;
}

void CachedInput::sync() {
    if (synced_) return;
    io::check(fdatasync(in_use_.get()), path_.native());
    const io::Descriptor folder(::open(path_.parent_path().c_str(), O_RDONLY | O_CLOEXEC), path_.native());
    io::check(fsync(folder.get()), path_.native());
    synced_ = true;
}

Block CachedInput::block(std::uint64_t number) const {
    if (number >= checked_.size() || !checked_[number]) io::fail("there is no such block");
    auto bytes = std::make_shared<std::vector<std::uint8_t>>(block_size(input_, number));
    file_->read(number * kBlockBytes, *bytes);
    return bytes;
}

void make_folder(CacheOptions& options) {
    if (options.folder.empty())
        options.folder = io::user_folder("XDG_CACHE_HOME", ".cache", "--cache") / "inputs";
    if (fs::create_directories(options.folder)) fs::permissions(options.folder, fs::perms::owner_all);
}

std::shared_ptr<CachedInput> InputCache::find(const std::string& id) {
    const std::lock_guard lock(mutex_);
    return open_.contains(id) ? open_.at(id).lock() : nullptr;
}

std::shared_ptr<CachedInput> InputCache::open(const wire::Input& input) {
    if (block_count(input) != static_cast<std::uint64_t>(input.blocks_size()) || input.id() != id_of(input))
        io::fail("an input is malformed");
    const std::lock_guard lock(mutex_);
    std::erase_if(open_, [](const auto& entry) { return entry.second.expired(); });
    if (auto known = open_[input.id()].lock()) return known;
    make_folder(options_);
    const io::Descriptor folder(::open(options_.folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                                options_.folder.native());
    flock(folder.get(), LOCK_EX);
    std::string name;
    for (const unsigned char byte : input.id()) name += fmt::format("{:02x}", byte);
    const fs::path path = options_.folder / (name += kExtension);
    if (!fs::exists(path)) make_room(input.size());
    auto opened = std::make_shared<CachedInput>(input, path);
    open_[input.id()] = opened;
    // Other processes on this host cannot evict these, so they must not amount to much.
    if (input.size() <= options_.limit / (16 * kRecentInputs)) recent_.push_back(opened);
    if (recent_.size() > kRecentInputs) recent_.pop_front();
    return opened;
}

// Files count at their full size, so that one that is partly there can always be finished.
void InputCache::make_room(std::uint64_t bytes) {
    std::multimap<fs::file_time_type, fs::directory_entry> files;
    std::uint64_t total = bytes;
    for (const fs::directory_entry& entry : fs::directory_iterator(options_.folder)) {
        if (entry.path().extension() != kExtension) continue;
        files.emplace(entry.last_write_time(), entry);
        total += entry.file_size();
    }
    const auto disk_has_room = [&] {
        const fs::space_info space = fs::space(options_.folder);
        return space.capacity == 0 || space.available > bytes + bytes / 8 || bytes > space.capacity;
    };
    if (!disk_has_room()) recent_.clear();
    for (const auto& [time, entry] : files) {
        if ((total <= options_.limit && disk_has_room()) || bytes > options_.limit) break;
        if (entry.hard_link_count() > 1) continue;  // See Keeper.
        const io::Descriptor file(::open(entry.path().c_str(), O_RDONLY | O_CLOEXEC), entry.path().native());
        if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) continue;
        total -= entry.file_size();
        fs::remove(entry);
    }
    if (total > options_.limit)
        io::fail("an input of {} MiB does not fit the cache of {} MiB beside those in use; see --cache-size",
                 io::divide_up(bytes, 1 << 20), options_.limit >> 20);
}

}  // namespace pressfeed::control
