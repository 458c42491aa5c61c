#pragma once
#include <cstdint>
#include <filesystem>

namespace pressfeed::rip {

/// Where an image waits that cannot print as it is decoded.
struct Spool {
    std::size_t memory = std::size_t{1} << 30;      // What fits is held there instead.
    std::filesystem::path folder;                   // If empty, the user's cache folder.
    std::uint64_t limit = std::uint64_t{20} << 30;  // On what is kept for later jobs.
};

std::filesystem::path make_spool_folder(const Spool& spool);

}  // namespace pressfeed::rip
