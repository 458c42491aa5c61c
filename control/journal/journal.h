#pragma once
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "control/protocol/link.h"

namespace pressfeed::control {

/// Where a scheduler keeps its jobs, and by what right it leads. One thread at a time uses it, and any may
/// ask whether it leads.
class Journal {
public:
    struct Term {
        std::uint64_t epoch = 0;  // Greater than every earlier leader's.
        std::vector<wire::Record> records;
    };

    virtual ~Journal() = default;
    /// Empty if another leads, or the journal cannot be reached; it is worth trying again.
    virtual std::optional<Term> take_lead() = 0;
    /// False from the moment that another could have taken over.
    [[nodiscard]] virtual bool leads() const { return true; }
    /// Returns once they would outlast a power cut. Throws if that is in doubt, or if another leads; storing
    /// them again does no harm.
    virtual void store(const std::vector<wire::Record>& records) = 0;

    /// An epoch for a leader that has none to follow.
    static std::uint64_t epoch_now() {
        return std::chrono::duration_cast<std::chrono::microseconds>(
                   std::chrono::system_clock::now().time_since_epoch())
            .count();
    }
};

/// Throws if another scheduler has that folder.
std::unique_ptr<Journal> open_sqlite_journal(const std::filesystem::path& folder);
/// `urls` are members of one etcd, with commas between them. What is stored there is encrypted with the
/// cluster key.
std::unique_ptr<Journal> open_etcd_journal(const std::string& urls, const Network& network);

}  // namespace pressfeed::control
