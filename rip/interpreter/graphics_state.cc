#include "rip/interpreter/graphics_state.h"

namespace pressfeed::rip::interpreter {

void Colour::set(const std::array<double, 4>& values) {
    using Family = Space::Family;
    std::optional<double> darkness;
    if (family == Family::grey) darkness = 1 - values[0];
    if (family == Family::rgb && values[0] == values[1] && values[1] == values[2] &&
        (values[0] <= 0 || values[0] >= 1))
        darkness = 1 - values[0];
    if (family == Family::cmyk && values[0] == 0 && values[1] == 0 && values[2] == 0 &&
        (device || values[3] <= 0 || values[3] >= 1))
        darkness = values[3];
    black = darkness.value_or(family == Family::black_plate ? values[0] : 0) >= 1;
    white = darkness && *darkness <= 0;
    depth = !darkness ? COLOUR : black || white ? BLACK : GREY;
    effect = Effect::hides;
}

void GraphicsState::set_parameters(const Object& parameters, Marks& marks) {
    const auto take = [&](const char* name, const auto& action) {
        if (Object value = key(parameters, name); !value.isNull()) action(value);
    };
    take("/ca", [&](const Object& alpha) { fill.translucent = number_of(alpha, 1) != 1; });
    take("/CA", [&](const Object& alpha) { stroke.translucent = number_of(alpha, 1) != 1; });
    take("/SMask", [&](const Object& mask) { masked = name_of(mask) != "/None"; });
    take("/OP", [&](const Object& on) { fill.overprints = stroke.overprints = is_true(on); });
    take("/op", [&](const Object& on) { fill.overprints = is_true(on); });
    take("/OPM", [&](const Object& mode) { zeros_overprint = number_of(mode, 0) == 1; });
    take("/RI", [&](const Object& intent) { own_intent = name_of(intent) != "/RelativeColorimetric"; });
    take("/UseBlackPtComp", [&](const Object& on) { own_intent |= name_of(on) == "/OFF"; });
    take("/BM", [&](const Object& modes) {
        const std::string mode = name_of(item(modes, 0));
        blends = mode != "/Normal" && mode != "/Compatible";
        marks.blends |= blends;
        marks.blends_by_space |= blends && mode != "/Multiply" && mode != "/Darken";
    });
    for (const char* name : {"/TR", "/TR2", "/HT"})
        take(name, [&](const Object& curve) {
            transfers |= name_of(curve).empty();
            marks.own_transfer |= name_of(curve) != "/Default";
        });
    // Ghostscript goes by the resources, whether or not anything is painted with them.
    marks.transparency |= translucent(fill) || translucent(stroke);
}

Blackness GraphicsState::blackness_of(const Colour& colour) const {
    if (!colour.black || colour.depth != BLACK) return Blackness::other;
    if (!colour.overprints) return Blackness::knocks_out;
    return zeros_overprint && colour.family == Space::Family::cmyk && colour.device ? Blackness::leaves_them
                                                                                    : Blackness::other;
}

Effect GraphicsState::effect_of(const Colour& colour) const {
    if (translucent(colour) || transfers || colour.spot || (colour.overprints && !colour.black))
        return Effect::mixes;
    return colour.overprints ? Effect::overprints_black : colour.effect;
}

}  // namespace pressfeed::rip::interpreter
