#include "io/thread/spare_processors.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <sstream>
#include <utility>

#include "io/thread/threads.h"

namespace pressfeed::io {

SpareProcessors::SpareProcessors()
    : cpus_(allowed_cpus()),
      looked_(std::chrono::steady_clock::now()),
      seconds_(spare_seconds()),
      count_(static_cast<double>(cpus_.size())) {}

double SpareProcessors::count() {
    const auto now = std::chrono::steady_clock::now();
    const double passed = std::chrono::duration<double>(now - looked_).count();
    if (passed < 1) return count_;
    const double before = std::exchange(seconds_, spare_seconds());
    looked_ = now;
    count_ += (std::clamp((seconds_ - before) / passed, 0.0, static_cast<double>(cpus_.size())) - count_) / 4;
    return count_;
}

// proc(5): "cpuN user nice system idle iowait ...", in clock ticks.
double SpareProcessors::spare_seconds() const {
    std::ifstream stat("/proc/stat");
    double ticks = 0;
    for (std::string line; std::getline(stat, line) && line.starts_with("cpu");) {
        std::istringstream fields(line.substr(3));
        std::array<double, 6> values{};
        for (double& value : values) fields >> value;
        if (line[3] != ' ' && std::ranges::binary_search(cpus_, static_cast<int>(values[0])))
            ticks += values[4] + values[5];
    }
    return ticks / static_cast<double>(sysconf(_SC_CLK_TCK)) +
           static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

}  // namespace pressfeed::io
