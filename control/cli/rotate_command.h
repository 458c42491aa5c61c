#pragma once
#include "io/rotate/rotated_file.h"

namespace pressfeed::control {

struct RotateRequest {
    std::string input;
    std::string output;
    io::Turn turn;
    std::optional<io::Shape> raw;  // Otherwise the input is a TIFF.
    io::RotationOptions options;   // Its memory is for the whole process.
};

struct RotateReport {
    std::string error;
    std::uint64_t bytes = 0;
    double seconds = 0;
    int passes = 0;
    bool staged = false;
    bool direct = false;
    std::string device;
    std::uint64_t bytes_read = 0;  // By the kernel's count of what went to and from disks.
    std::uint64_t bytes_written = 0;
};

/// Whatever goes wrong is in the report, and then there is no output.
RotateReport rotate_file(const RotateRequest& request);

}  // namespace pressfeed::control
