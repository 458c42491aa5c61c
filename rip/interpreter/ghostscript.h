#pragma once
#include <optional>
#include <string>
#include <vector>

#include "io/file/descriptor.h"

struct display_callback_s;

namespace pressfeed::rip::interpreter {

/// One instance of Ghostscript. Its library takes as long to load as a photo takes to print, so that waits
/// for the first instance.
class Ghostscript {
public:
    /// It may use files in `scratch`. The display device calls `display` with `handle`.
    Ghostscript(const std::vector<std::string>& options, const std::string& scratch,
                display_callback_s* display = nullptr, void* handle = nullptr);
    Ghostscript(const Ghostscript&) = delete;
    Ghostscript& operator=(const Ghostscript&) = delete;
    ~Ghostscript();

    /// Such as "10.00.0".
    static std::string version();

    /// These throw with Ghostscript's own account of an error, after which the instance is of no more use.
    void run(const std::string& program);
    void run_file(const std::string& path);

    /// Runs a program that prints exactly so many bytes.
    void run_into(const std::string& program, io::Bytes out);

    /// The lines that it has printed since the last call, without repeats.
    std::vector<std::string> take_messages();

private:
    void require_success(int code);

    void* instance_ = nullptr;
    display_callback_s* display_;
    void* handle_;
    std::optional<io::Bytes> unfilled_;
    std::string messages_;
};

/// A PostScript string that holds any bytes.
std::string literal(const std::string& bytes);

}  // namespace pressfeed::rip::interpreter
