#include "control/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include "control/cli/units.h"

namespace pressfeed::control {
namespace {

constexpr const char* kClearLine = "\r\033[K";

}  // namespace

std::string progress_line(std::uint64_t done, std::uint64_t total, double seconds) {
    constexpr std::size_t kCells = 30;
    const double share = static_cast<double>(done) / static_cast<double>(total);
    std::string line =
        fmt::format("[{:.<{}}] {:3}%", std::string(static_cast<std::size_t>(share * kCells), '#'), kCells,
                    static_cast<int>(share * 100));
    if (done == 0) return line;
    return fmt::format("{}  {}/s  {} left", line, format_bytes(static_cast<double>(done) / seconds),
                       format_seconds(seconds / share - seconds));
}

ProgressBar::~ProgressBar() {
    if (shown_) std::fputs(kClearLine, stderr);
}

void ProgressBar::show(std::uint64_t done_bytes) {
    if (isatty(STDERR_FILENO) == 0) return;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    std::fputs((kClearLine + progress_line(done_bytes, total_, elapsed.count())).c_str(), stderr);
    shown_ = true;
}

}  // namespace pressfeed::control
