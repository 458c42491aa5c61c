#include "rip/document/working_space.h"

#include "io/error.h"

namespace pressfeed::rip::document {

WorkingSpace::WorkingSpace(const Setup& setup, const Settings& settings) {
    const ProfileBytes intent(setup.intent().begin(), setup.intent().end());
    const auto describes = [](const ProfileBytes& bytes, ColourSpace space) {
        return !bytes.empty() && Profile(bytes).takes(space);
    };
    const bool cmyk_intent =
        io::naming("its output intent", [&] { return describes(intent, ColourSpace::cmyk); });
    const bool cmyk_printer =
        describes(settings.profile, ColourSpace::cmyk) && !is_n_colour(settings.profile);
    const ProfileBytes working = cmyk_intent    ? intent
                                 : cmyk_printer ? settings.profile
                                                : read_output_profile(kBuiltInProfile);
    colour.set_cmyk({working.begin(), working.end()});
    if (describes(intent, ColourSpace::rgb)) colour.set_rgb(setup.intent());
    colour.set_intent(static_cast<std::uint32_t>(settings.intent));

    // A file that has nothing but CMYK and grey has no profile, and passes through.
    if (!same_profile(working, settings.profile) && (cmyk_intent || setup.managed())) profile = working;
    direct = profile.empty() && !describes(settings.link, ColourSpace::cmyk);
    for (int process = 0; process < 4; ++process) direct &= settings.process_channel(process) >= 0;
}

}  // namespace pressfeed::rip::document
