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

int Settings::channel_of(const std::string& name) const {
    const int ink = find_ink(name);
    return ink < 0 ? -1 : inks[ink].channel;
}

}  // namespace pressfeed::rip
