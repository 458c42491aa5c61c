#include "rip/settings.h"

#include <algorithm>

#include "io/text.h"

namespace pressfeed::rip {

int Ink::solid_code() const {
    int code = drops.empty() ? (1 << bits) - 1 : static_cast<int>(drops.size());
    while (!drops.empty() && drops[code - 1].picolitres == 0) --code;
    return code;
}

double Ink::volume(int code) const {
    if (code == 0 || code > solid_code()) return 0;
    if (drops.empty()) return static_cast<double>(code) / solid_code();
    return drops[code - 1].picolitres / drops[solid_code() - 1].picolitres;
}

int Settings::find_ink(const std::string& name) const {
    const auto found =
        std::ranges::find(inks, io::folded(name), [](const Ink& ink) { return io::folded(ink.name); });
    return found == inks.end() ? -1 : static_cast<int>(found - inks.begin());
}

int Settings::process_channel(int colour) const {
    const int count = std::ranges::max_element(inks, {}, &Ink::channel)->channel + 1;
    if (count == 4 && !is_n_colour(profile.empty() ? link : profile)) return colour;
    if (count == 1) return colour == 3 ? 0 : -1;
    for (const Ink& ink : inks) {
        const std::string name = io::folded(ink.name);
        const bool named =
            name.ends_with(io::folded(kProcessNames[colour])) || name == std::string(1, "cmyk"[colour]);
        if (named && ink.channel >= 0 && ink.strength == 1) return ink.channel;
    }
    return -1;
}

bool Settings::generates(Ink::Generate how) const {
    return std::ranges::count(inks, how, &Ink::generate) > 0;
}

bool Settings::chokes() const {
    return std::ranges::any_of(inks, [](const Ink& ink) { return ink.choke_inches > 0; });
}

int Settings::black_ink() const {
    const int black = process_channel(3);
    const auto found = std::ranges::find_if(
        inks, [black](const Ink& ink) { return ink.channel == black && ink.strength == 1; });
    return black < 0 || found == inks.end() ? -1 : static_cast<int>(found - inks.begin());
}

}  // namespace pressfeed::rip
