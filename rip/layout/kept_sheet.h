#pragma once
#include <functional>
#include <mutex>

#include "rip/lane.h"

namespace pressfeed::rip {

/// The screened rows of a backdrop that many pages share. Each is made when it is first asked for, by
/// whichever thread asks.
class KeptSheet {
public:
    KeptSheet(const Settings& settings, Size sheet);

    static std::uint64_t bytes_for(const Settings& settings, Size sheet);

    /// As Lane::render. `lane` gives the backdrop's own lane for these inks, if rows have yet to be made.
    std::uint32_t copy(InkSet inks, std::int64_t y, std::uint32_t most, const Planes& out,
                       const std::function<Lane&()>& lane);

private:
    static constexpr std::uint32_t kBlockRows = 32;

    struct Block {
        std::mutex making;
        InkSet made;
    };

    std::uint32_t height_;
    io::Memory memory_;
    Planes planes_{};
    std::vector<Block> blocks_;
};

}  // namespace pressfeed::rip
