#pragma once
#include <chrono>
#include <vector>

namespace pressfeed::io {

/// How many of this process's processors other programs have lately left to it.
class SpareProcessors {
public:
    SpareProcessors();
    /// Looks again once a second.
    double count();

private:
    /// That those processors have been idle, or working for this process.
    [[nodiscard]] double spare_seconds() const;

    std::vector<int> cpus_;
    std::chrono::steady_clock::time_point looked_;
    double seconds_;
    double count_;
};

}  // namespace pressfeed::io
