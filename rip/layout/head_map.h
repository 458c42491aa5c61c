#pragma once
#include <map>

#include "io/memory/memory.h"
#include "rip/settings.h"
#include "rip/tone.h"

namespace pressfeed::rip {

/// The size of a sheet's planes: a column for each nozzle, and room for every ink's offset.
std::pair<std::uint64_t, std::uint64_t> plane_size(const Settings& settings, Size sheet);

/// Which nozzle prints which pixel of a sheet. Where heads overlap, each drop goes to exactly one of the
/// two, ever more often to the second. The screen's pattern is untouched, so tone is kept and solids stay
/// solid.
class HeadMap {
public:
    HeadMap(const Settings& settings, Size sheet);

    [[nodiscard]] std::uint32_t nozzles() const { return nozzles_; }
    /// True if a sheet's row is a plane's row as it is.
    [[nodiscard]] bool plain() const { return nozzles_ == sheet_width_; }

    /// Both take a packed row that has 64 spare bytes on each side. `y` is its row on the sheet.
    void to_nozzles(std::size_t ink, std::uint32_t y, const std::uint8_t* sheet_row,
                    std::uint8_t* plane_row) const;
    void to_sheet(std::size_t ink, const std::uint8_t* plane_row, std::uint8_t* sheet_row) const;

    /// For the screen: each pixel's gain, stored by phase. Empty if the ink has none.
    [[nodiscard]] io::Memory gains(std::size_t ink) const;

    struct Head {
        std::uint64_t nozzle;  // Its first.
        std::uint64_t place;   // Of that nozzle, across the web.
        std::uint64_t count;
        std::uint32_t overlap;  // With the head before.
    };

private:
    /// Clears the drops that belong to the other head, in the nozzles on both sides of one joint.
    struct Mask {
        std::size_t first_byte;
        std::size_t bytes;
        std::vector<std::uint8_t> rows;
    };

    [[nodiscard]] Mask make_mask(const Head& second, int bits) const;
    template <typename Copy>
    void each_head(std::size_t ink, Copy copy) const;

    const Settings& settings_;
    std::uint32_t sheet_width_;
    std::vector<Head> heads_;
    std::uint32_t nozzles_;
    std::map<int, std::vector<Mask>> masks_;  // By bit depth.
};

}  // namespace pressfeed::rip
