#pragma once
#include <string>
#include <vector>

#include "rip/colour/profile.h"
#include "rip/proof/drop_counter.h"

namespace pressfeed::rip {

/// From the printer's inks to the screen, with paper as white and the darkest ink as black.
Transform make_proof_transform(const ProfileBytes& printer_profile);

/// A picture of a page as it will look, made from its drops: they are averaged over boxes, as the eye
/// would, and the averages go back through the printer's profile.
class Proof {
public:
    Proof(Size page, Resolution resolution, int bits);

    /// Adds the next `rows` packed rows of one ink.
    void add(int ink, const std::uint8_t* packed, std::uint32_t rows);
    /// Writes the picture as a PNG, once every row has been added.
    void write(const Transform& to_screen, int fd, const std::string& name) const;

private:
    struct Ink {
        DropCounter counter;
        std::uint32_t rows = 0;
    };

    void finish_row(int ink);

    Size page_;
    int bits_;
    Size box_;
    Size size_;
    Resolution resolution_;
    std::vector<Ink> inks_;
    std::vector<std::uint8_t> cmyk_;
};

}  // namespace pressfeed::rip
