#include "rip/rotate/spooled_rows.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <thread>

#include "io/checksum.h"
#include "io/error.h"
#include "io/rotate/rotated_file.h"
#include "io/thread/threads.h"
#include "rip/source/source.h"

namespace pressfeed::rip {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".spool";
// Raise this when a decoder starts to give other rows for the same file.
constexpr int kFormat = 1;

std::uint64_t content_hash(const io::InputFile& file) {
    constexpr std::size_t kPartBytes = 8 << 20;
    std::vector<std::uint64_t> parts(io::divide_up(file.size(), kPartBytes));
    io::parallel_for(parts.size(), [&](std::size_t part) {
        std::vector<std::uint8_t> bytes(1 << 20);
        io::RunningChecksum hash;
        for (std::size_t at = 0; at < kPartBytes; at += bytes.size())
            hash.add({bytes.data(), file.read_some(part * kPartBytes + at, bytes)});
        parts[part] = hash.take();
        file.forget_pages((part + 1) * kPartBytes);
    });
    return io::checksum(
        {reinterpret_cast<const std::uint8_t*>(parts.data()), parts.size() * sizeof(parts[0])});
}

/// One image is spooled at a time. Producers of one job then share the first one's work.
io::Descriptor lock_folder(const fs::path& folder, const io::InputFile& file) {
    io::Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder.native());
    while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        file.require_wanted();
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return lock;
}

/// A job that is reading a removed file keeps it until it is done.
void shrink(const fs::path& folder, std::uint64_t most_bytes) {
    std::vector<fs::directory_entry> kept;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (entry.path().extension() == kExtension &&
            entry.path().filename().native().starts_with("pressfeed-"))
            kept.push_back(entry);
    }
    std::ranges::sort(kept, std::greater(),
                      [](const fs::directory_entry& entry) { return entry.last_write_time(); });
    std::uint64_t total = 0;
    for (const fs::directory_entry& entry : kept) {
        total += entry.file_size();
        if (total > most_bytes) fs::remove(entry);
    }
}

}  // namespace

File spooled_rows(const File& file, ImageId id, io::Turn turn, const Spool& spool,
                  std::unique_ptr<Decoder> decoder) {
    const std::uint64_t revision = file->revision();
    const io::Shape shape = decoder->image.shape();
    const std::uint64_t bytes = shape.turned(turn).bytes();
    const fs::path folder = make_spool_folder(spool);
    const fs::path path =
        folder / fmt::format("pressfeed-{}-{:016x}-{}-{}-{}-{}{}", kFormat, content_hash(*file), file->size(),
                             id, shape.bits, turn.number(), kExtension);
    const io::Descriptor lock = lock_folder(folder, *file);

    std::error_code absent;
    if (fs::file_size(path, absent) != bytes) {
        shrink(folder, bytes <= spool.limit ? spool.limit - bytes : spool.limit);
        const std::unique_ptr<RowReader> rows = read_blocks(std::move(decoder));
        io::RotatedFile turned(path, {spool.memory, {}, {}});
        io::Rotation matrix;
        matrix.shape = shape;
        matrix.turn = turn;
        matrix.decode = [&, rows_to_forget =
                                io::divide_up(std::size_t{32} << 20, shape.row_bytes())](std::uint64_t y) {
            if (y % rows_to_forget == 0) file->forget_pages();
            return rows->row(y);
        };
        try {
            turned.add(matrix);
        } catch (const io::TooLittleMemory& shortage) {
            io::fail("{}: give --memory {}MiB or more", shortage.what(),
                     io::divide_up(shortage.enough, 1 << 20));
        }
        turned.write([&](double) { file->require_wanted(); });
        if (file->revision() != revision) io::fail("the file changed while it was being turned");
        file->forget_pages();
        turned.commit();
    }
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    File rows = io::naming(path, [&] { return std::make_shared<io::InputFile>(path); });
    if (bytes > spool.limit) fs::remove(path);
    shrink(folder, spool.limit);
    return rows;
}

}  // namespace pressfeed::rip
