#pragma once
#include <map>
#include <vector>

#include "control/scheduler/stream.h"

namespace pressfeed::control {

/// Lies between a scheduler and its links, and holds back what must not be said before the journal has the
/// job's record: that it is accepted, may print, or can be forgotten. Everything else goes at once, so a slow
/// or full disk never keeps a band from a press.
class Outbox {
public:
    /// Appends the records in `commands` to `to_store`, and what may go now to `to_send`.
    void post(std::vector<Command>& commands, std::vector<wire::Record>& to_store,
              std::vector<Command>& to_send);
    /// The journal has this many of all the records that were posted.
    void note_stored(std::uint64_t records, std::vector<Command>& to_send);

private:
    struct Held {
        std::uint64_t until;  // A count of stored records.
        Command command;
    };
    struct Job {
        std::uint64_t until = 0;
        std::vector<Held> held;
    };

    std::uint64_t posted_ = 0;
    std::map<std::uint64_t, Job> unstored_;
};

}  // namespace pressfeed::control
