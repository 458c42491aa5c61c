#include "io/rotate/rotated_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "io/error.h"

namespace pressfeed::io {

RotatedFile::RotatedFile(const std::filesystem::path& path, RotationOptions options)
    : options_(std::move(options)),
      what_(path.native() + ": cannot write"),
      folder_(path.parent_path()),
      file_(folder_.create(path.filename(), 0)),
      disk_(open(file_.get(), path)) {
    if (options_.stage.empty()) return;
    stage_file_ = stage_folder_.emplace(options_.stage).create("pressfeed-stage", 0);
    stage_ = open_disk(stage_file_.get(), options_.stage, options_.direct);
    // Whoever names a stage says that it is fast.
    if (stage_->device.request_seconds > Device::ssd().request_seconds) stage_->device = Device::ssd();
}

std::unique_ptr<Disk> RotatedFile::open(int fd, const std::string& name) const {
    std::unique_ptr<Disk> disk = open_disk(fd, name, options_.direct);
    disk->device = options_.device.value_or(disk->device);
    return disk;
}

Disk* RotatedFile::open_input(int fd, const std::string& name) {
    if (!input_) input_ = open(fd, name);
    return input_.get();
}

std::uint64_t RotatedFile::add(Rotation matrix, std::size_t reserved) {
    matrix.output = disk_.get();
    matrix.output_offset = round_up(end_, kPageBytes);
    matrix.one_pass = options_.one_pass;
    matrix.stage = stage_.get();
    matrix.memory = options_.memory - std::min(reserved, options_.memory);
    try {
        matrices_.emplace_back(matrix, plan_tiling(matrix));
    } catch (TooLittleMemory& shortage) {
        shortage.enough += reserved;
        throw;
    }
    end_ = matrix.output_offset + matrix.shape.turned(matrix.turn).bytes();
    return matrix.output_offset;
}

void RotatedFile::write(const Progress& progress) {
    std::uint64_t output_bytes = 0;
    std::uint64_t stage_bytes = 0;
    double total = 0;
    for (const auto& [matrix, plan] : matrices_) {
        output_bytes = std::max(output_bytes, plan.output_bytes);
        stage_bytes = std::max(stage_bytes, plan.stage_bytes);
        total += static_cast<double>(matrix.shape.bytes());
    }
    folder_.require_space(output_bytes);
    set_aside(file_.get(), output_bytes, what_);
    if (stage_bytes > 0) {
        stage_folder_->require_space(stage_bytes);
        set_aside(stage_file_.get(), stage_bytes, options_.stage + ": cannot write");
    }

    double done = 0;
    for (auto& [matrix, plan] : matrices_) {
        const double share = static_cast<double>(matrix.shape.bytes()) / total;
        rotate(matrix, plan, [&](double part) { progress(done + part * share); });
        matrix.decode = nullptr;  // Frees its decoder.
        done += share;
    }
    check(ftruncate(file_.get(), static_cast<off_t>(end_)), what_);
}

void RotatedFile::commit() {
    check(fsync(file_.get()), what_);
    posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
    folder_.commit();
    folder_.sync();
}

}  // namespace pressfeed::io
