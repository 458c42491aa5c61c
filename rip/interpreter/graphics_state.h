#pragma once
#include "rip/interpreter/content.h"

namespace pressfeed::rip::interpreter {

struct Colour {
    /// Takes the operands of `sc` and its like, of which there are as many as the space has components.
    void set(const std::array<double, 4>& values);

    Space::Family family = Space::Family::other;
    bool inherited = true;
    bool device = true;  // Its space has no profile.
    bool spot = false;
    Depth depth = BLACK;
    Effect effect = Effect::hides;  // Of a pattern.
    bool black = false;
    bool white = false;
    bool translucent = false;
    bool overprints = false;
    bool stands_in =
        false;  // Ghostscript has grey instead, and must be given `space` again for another colour.
    std::string space;
};

/// As much of PDF's graphics state as decides about short cuts. In a form it starts neutral, and the caller
/// answers for what the form inherits.
struct GraphicsState {
    /// Takes an ExtGState dictionary, but for its mask's content and its font.
    void set_parameters(const Object& parameters, Marks& marks);
    [[nodiscard]] bool translucent(const Colour& colour) const {
        return colour.translucent || masked || blends;
    }
    [[nodiscard]] Effect effect_of(const Colour& colour) const;
    [[nodiscard]] Blackness blackness_of(const Colour& colour) const;

    Matrix matrix;
    std::optional<Rectangle> clip = Rectangle();  // Absent if it has another shape.
    Colour fill;
    Colour stroke;
    bool masked = false;
    bool blends = false;
    bool transfers = false;
    bool own_intent = false;
    bool zeros_overprint = false;  // OPM
    int text_mode = 0;
    std::shared_ptr<const Content> glyphs;  // Of a Type 3 font.
};

}  // namespace pressfeed::rip::interpreter
