#pragma once
#include <sys/types.h>

#include <string>
#include <vector>

#include "io/file/descriptor.h"

namespace pressfeed::io {

/// Another run of this program. It never outlives this object or the thread that made it.
class Child {
public:
    /// `input` becomes its standard input: unlike an argument, other users cannot see it.
    Child(const std::vector<std::string>& arguments, const std::string& input, const std::vector<int>& cpus);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    /// True once the process has ended.
    [[nodiscard]] bool ended();
    /// The start of what it has written to standard error.
    [[nodiscard]] std::string messages() const;

private:
    Descriptor messages_;
    pid_t pid_ = -1;  // Negative once reaped.
};

}  // namespace pressfeed::io
