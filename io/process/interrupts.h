#pragma once
#include "io/file/descriptor.h"

namespace pressfeed::io {

/// Turns the signals that would end the program, and a child's exit, into events on a descriptor.
/// Make it before any other thread, since threads inherit the blocked signals.
class Interrupts {
public:
    Interrupts();

    [[nodiscard]] int fd() const { return signals_.get(); }
    /// Takes the pending signals. True if one of them asks the program to stop.
    [[nodiscard]] bool stop_requested() const;
    /// Lets signals end the program again, between one job and the next.
    static void release();

private:
    Descriptor signals_;
};

}  // namespace pressfeed::io
