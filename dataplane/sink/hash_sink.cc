#include "dataplane/sink/hash_sink.h"

namespace pressfeed::dataplane {

void HashSink::write(const Rows& rows) {
    for (std::size_t ink = 0; ink < running_.size(); ++ink) running_[ink].add(rows.planes[ink]);
}

void HashSink::end_page(std::size_t /*page*/) {
    for (io::RunningChecksum& plane : running_) hashes_.push_back(plane.take());
}

}  // namespace pressfeed::dataplane
