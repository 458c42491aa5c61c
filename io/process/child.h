#pragma once
#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "io/file/descriptor.h"

namespace pressfeed::io {

/// A part of the product that is in a file of its own: at `built` beside this program, or where `meson
/// install` puts it.
std::filesystem::path find_module(const std::filesystem::path& built);

/// A process that never outlives this object or the thread that made it.
class Child {
public:
    /// Another run of this program. `input` becomes its standard input: unlike an argument, other users
    /// cannot see it.
    Child(const std::vector<std::string>& arguments, const std::string& input, const std::vector<int>& cpus);
    Child(const std::string& program, const std::vector<std::string>& arguments, const Descriptor& input);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() { end(); }

    [[nodiscard]] pid_t pid() const { return pid_; }
    /// True once the process has ended.
    [[nodiscard]] bool ended();
    /// Asks it to end, and gives it a moment to clear up.
    void stop();
    /// Kills it unless it has ended, and returns its status as waitpid gives it.
    int end();
    /// The start of what it has written to standard output and error.
    [[nodiscard]] std::string messages() const;

private:
    void start(const char* program, const char* name, const std::vector<std::string>& arguments, int input,
               const std::vector<int>& cpus);

    Descriptor messages_;
    pid_t pid_ = -1;  // Negative once reaped.
    int status_ = 0;
};

}  // namespace pressfeed::io
