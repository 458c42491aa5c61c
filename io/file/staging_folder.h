#pragma once
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "io/file/descriptor.h"

namespace pressfeed::io {

/// Output files that appear together or not at all. They are written in a hidden folder inside their
/// destination and renamed by commit(). What a killed process left there is removed by the next one.
class StagingFolder {
public:
    /// Makes `destination` if it is missing.
    explicit StagingFolder(std::filesystem::path destination);
    StagingFolder(const StagingFolder&) = delete;
    StagingFolder& operator=(const StagingFolder&) = delete;
    ~StagingFolder();

    /// Throws unless the file system has room for `bytes` more.
    void require_space(std::uint64_t bytes) const;

    /// Opens the file that will become `name`, with its first `bytes` set aside on the disk.
    Descriptor create(const std::string& name, std::uint64_t bytes);
    [[nodiscard]] std::string final_path(const std::string& name) const { return destination_ / name; }

    /// The hidden folder, which may also serve for files that are never committed.
    [[nodiscard]] const std::filesystem::path& hidden() const { return hidden_; }

    /// Moves every file into place. If one cannot be moved, none stays.
    void commit();
    /// Makes the new names last through a power cut.
    void sync() const;

private:
    [[nodiscard]] std::filesystem::path staged_path(std::size_t index) const;

    std::filesystem::path destination_;
    std::filesystem::path hidden_;
    Descriptor lock_;  // Held for as long as the hidden folder is in use.
    std::vector<std::string> names_;
};

}  // namespace pressfeed::io
