#pragma once
#include "dataplane/band/layout.h"

namespace pressfeed::dataplane {

/// Takes every row of a job in order, on one thread. One that is destroyed before commit() leaves nothing.
class Sink {
public:
    virtual ~Sink() = default;
    virtual void begin_page(std::size_t /*page*/) {}
    /// The memory is valid only during the call.
    virtual void write(const Rows& rows) = 0;
    virtual void end_page(std::size_t /*page*/) {}
    /// Finishes whatever can still fail. Every sink of a job does this before any commits.
    virtual void finish() {}
    virtual void commit() {}
};

}  // namespace pressfeed::dataplane
