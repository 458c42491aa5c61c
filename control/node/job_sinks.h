#pragma once
#include <memory>

#include "control/messages.pb.h"
#include "dataplane/sink/hash_sink.h"
#include "dataplane/sink/plain_rows.h"
#include "dataplane/sink/tally_sink.h"

namespace pressfeed::control {

/// Everything that a job's rows go to as they leave the ring, apart from a driver.
class JobSinks {
public:
    /// Both outlive it. Throws at once if the outputs cannot be written.
    JobSinks(const wire::Job& job, const dataplane::Layout& layout);

    /// In the order in which they commit.
    [[nodiscard]] const std::vector<dataplane::Sink*>& all() const { return all_; }
    /// Adds the hashes and drop counts of a job that is whole.
    void account_for(wire::Finished& account) const;

private:
    dataplane::HashSink hash_;
    dataplane::TallySink tally_;
    std::vector<std::unique_ptr<dataplane::Sink>> owned_;
    std::vector<dataplane::Sink*> all_;
};

}  // namespace pressfeed::control
