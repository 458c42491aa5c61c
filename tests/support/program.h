#pragma once
#include <sys/types.h>

#include "tests/support/files.h"

namespace pressfeed::test {

constexpr const char* kPressfeed = PRESSFEED_PROGRAM;

Names operator+(Names a, const Names& b);

struct Result {
    int status;  // 128 + the signal, if one ended it.
    std::string out;
    std::string err;

    /// A value of the JSON on standard output, such as "/pages/0/width". Objects and arrays come as text.
    [[nodiscard]] std::string text(const std::string& pointer) const;
    [[nodiscard]] bool has(const std::string& pointer) const;
    [[nodiscard]] double number(const std::string& pointer) const { return std::stod(text(pointer)); }
    /// Every plane's hash, in order.
    [[nodiscard]] Names hashes() const;
};

/// A running program, in a process group of its own. One that outlasts two minutes is killed.
class Process {
public:
    explicit Process(const Names& command);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    [[nodiscard]] pid_t pid() const { return pid_; }
    [[nodiscard]] bool ended() const;
    [[nodiscard]] std::vector<pid_t> children() const;
    /// Throws if any process of the group is left behind.
    Result wait();

private:
    Folder streams_;
    pid_t pid_ = 0;
};

Result run(const Names& command);
/// `pressfeed print --json` with these arguments.
Result print(const Names& arguments);
/// Polls until `condition` holds, and throws after two minutes.
void await(const std::function<bool()>& condition);

}  // namespace pressfeed::test
