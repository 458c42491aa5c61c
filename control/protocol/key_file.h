#pragma once
#include <string>

namespace pressfeed::control {

/// What a key file holds: its format's name and version, then the key.
std::string key_file_text(const std::string& key);

/// Reads the cluster key from `path`. With no path it is in the user's configuration folder, where it is
/// made on first use.
std::string load_cluster_key(const std::string& path);

}  // namespace pressfeed::control
