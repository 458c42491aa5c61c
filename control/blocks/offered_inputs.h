#pragma once
#include <optional>

#include "control/blocks/live_source.h"

namespace pressfeed::control {

/// Serves a job's files or its live stream from the command that made the job.
class OfferedInputs {
public:
    /// Makes `job` name inputs instead of paths. They are served at `host`, an address of this host.
    OfferedInputs(wire::Job& job, const std::string& host, std::shared_ptr<LiveSource> live);
    OfferedInputs(const OfferedInputs&) = delete;
    OfferedInputs& operator=(const OfferedInputs&) = delete;
    ~OfferedInputs();

    /// Lets go of the live blocks that no band needs once this share of the job is printed.
    void note_progress(double share_done);

private:
    void offer_printer(wire::Job& job);
    [[nodiscard]] Block find(const std::string& id, std::uint64_t number) const;

    std::shared_ptr<LiveSource> live_;
    std::optional<wire::Page> read_in_order_;
    std::map<std::string, std::shared_ptr<io::InputFile>> files_;  // By id.
    std::optional<BlockServer> server_;
};

}  // namespace pressfeed::control
