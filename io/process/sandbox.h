#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace pressfeed::io {

struct Sandbox {
    std::vector<std::string> readable;  // Files and folders. Those that do not exist are passed over.
    std::string writable;               // One folder.
    std::uint64_t memory = 0;           // On top of what the process has.
    std::uint64_t file_bytes = 0;
};

/// Whether the kernel can keep a process away from files: Landlock, from Linux 5.13.
bool can_confine_files();

/// For the rest of its life, this process, which has one thread, can open no other file, make no socket,
/// start no program and touch no other process. What it has open stays usable.
void enter(const Sandbox& sandbox);

}  // namespace pressfeed::io
