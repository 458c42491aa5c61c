#pragma once
#include <algorithm>
#include <cstdint>
#include <vector>

namespace pressfeed::rip {

/// Some pixels of a row.
struct Stretch {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
};

/// From left to right, with gaps between them.
using Stretches = std::vector<Stretch>;

/// `next` starts no further left than the last one.
inline void extend(Stretches& stretches, Stretch next) {
    if (stretches.empty() || stretches.back().end < next.first) return stretches.push_back(next);
    stretches.back().end = std::max(stretches.back().end, next.end);
}

inline void unite(const Stretches& a, const Stretches& b, Stretches& both) {
    both.clear();
    for (auto i = a.begin(), j = b.begin(); i != a.end() || j != b.end();)
        extend(both, j == b.end() || (i != a.end() && i->first < j->first) ? *i++ : *j++);
}

}  // namespace pressfeed::rip
