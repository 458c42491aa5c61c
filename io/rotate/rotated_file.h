#pragma once
#include <vector>

#include "io/file/staging_folder.h"
#include "io/rotate/engine.h"

namespace pressfeed::io {

struct RotationOptions {
    std::size_t memory = std::size_t{1} << 30;
    std::string stage;             // A folder on a fast disk, if there is one.
    std::optional<Device> device;  // Of the input and the output, where the kernel's word is wrong.
    bool direct = true;
    bool one_pass = false;
};

/// A new file of turned matrices. It appears whole and on the disk at commit(), or not at all.
class RotatedFile {
public:
    RotatedFile(const std::filesystem::path& path, RotationOptions options);

    /// The disk to read a matrix from. It lasts as long as this object.
    Disk* open_input(int fd, const std::string& name);

    /// Plans a matrix, whose output, stage and memory are filled in here. `reserved` bytes of the memory
    /// are its decoder's. Returns where it will start: on the first page at or past end().
    std::uint64_t add(Rotation matrix, std::size_t reserved = 0);
    /// Leaves a gap, for the caller to fill after write().
    void skip(std::uint64_t bytes) { end_ += bytes; }
    [[nodiscard]] std::uint64_t end() const { return end_; }

    /// Checks that the disks have room, and writes every matrix.
    void write(const Progress& progress);
    [[nodiscard]] int fd() const { return file_.get(); }
    [[nodiscard]] const std::string& write_failure() const { return what_; }
    void commit();

    [[nodiscard]] const TilingPlan& first_plan() const { return matrices_.front().second; }
    [[nodiscard]] const Disk& disk() const { return *disk_; }

private:
    std::unique_ptr<Disk> open(int fd, const std::string& name) const;

    RotationOptions options_;
    std::string what_;
    StagingFolder folder_;
    Descriptor file_;
    std::unique_ptr<Disk> disk_;
    std::unique_ptr<Disk> input_;
    std::optional<StagingFolder> stage_folder_;
    Descriptor stage_file_;
    std::unique_ptr<Disk> stage_;
    std::vector<std::pair<Rotation, TilingPlan>> matrices_;
    std::uint64_t end_ = 0;
};

}  // namespace pressfeed::io
