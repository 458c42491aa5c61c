#pragma once
#include <string>
#include <vector>

#include "rip/layout/head_map.h"
#include "rip/proof/drop_counter.h"

namespace pressfeed::rip {

/// From the profile's channels to the screen, with paper as white and the darkest ink as black.
Transform make_proof_transform(const Settings& settings);

/// A picture of a page as it will look, made from its drops. Their volumes are averaged over boxes, as the
/// eye would, and the averages go back through the inks' curves and the printer's profile.
class Proof {
public:
    /// `settings` outlive it.
    Proof(const Settings& settings, Size sheet);

    /// Adds the next `rows` packed rows of one ink's plane.
    void add(std::size_t ink, const std::uint8_t* packed, std::uint32_t rows);
    /// Writes the picture as a PNG, once every row has been added.
    void write(const Transform& to_screen, int fd, const std::string& name) const;

private:
    struct Plane {
        DropCounter counter;
        std::uint32_t plane_rows = 0;
        std::uint32_t sheet_rows = 0;
    };

    void add_to_sheet(std::size_t ink, const std::uint8_t* packed, std::uint32_t rows);
    void finish_row(std::size_t ink);

    const Settings& settings_;
    Size sheet_;
    HeadMap heads_;
    Size box_;
    Size size_;
    std::vector<Plane> planes_;
    std::vector<std::uint8_t> volumes_;  // Interleaved.
    std::vector<std::uint8_t> plane_row_;
    std::vector<std::uint8_t> sheet_row_;
};

}  // namespace pressfeed::rip
