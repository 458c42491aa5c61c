#include "rip/interpreter/profiler.h"

#include "io/error.h"

namespace pressfeed::rip::interpreter {
namespace {

void measure(const Object& page, Box box, PageProfile& profile) {
    const auto given = [&](const char* name) -> std::optional<Rectangle> {
        const std::vector<double> sides = numbers_of(attribute(page, name));
        if (sides.size() != 4 || Rectangle::of(sides).area() == 0) return std::nullopt;
        return Rectangle::of(sides);
    };
    const std::optional<Rectangle> media = given("/MediaBox");
    if (!media) io::fail("the file is damaged: this page has no size");
    const char* name = std::array{"/CropBox", "/MediaBox", "/BleedBox", "/TrimBox", "/ArtBox"}.at(box);
    if (box != CROP && !given(name))
        profile.add_warnings(fmt::format("it has no {}, so its crop box is used", name + 1));
    const Rectangle chosen = given(name).value_or(given("/CropBox").value_or(*media)).within(*media);
    if (chosen.area() == 0) io::fail("its {} lies outside its MediaBox", name + 1);
    assign(profile.mutable_box(), chosen.sides);

    const double quarters = std::fmod(number_of(attribute(page, "/Rotate"), 0) / 90, 4);
    if (quarters != std::round(quarters)) io::fail("its Rotate is not a multiple of 90");
    profile.set_rotate((static_cast<int>(quarters) + 4) % 4 * 90);
    const double unit = number_of(key(page, "/UserUnit"), 1);
    profile.set_user_unit(unit > 0 ? unit : 1);
}

/// A page's own comes before the file's, and one for PDF/X before others.
std::uint64_t output_intent(const Object& page, const Object& catalogue) {
    for (const Object& owner : {page, catalogue}) {
        std::uint64_t found = 0;
        for (const Object& intent : items(key(owner, "/OutputIntents"))) {
            Object profile = key(intent, "/DestOutputProfile");
            if (profile.isStream() && (found == 0 || name_of(key(intent, "/S")) == "/GTS_PDFX"))
                found = id_of(profile);
        }
        if (found != 0) return found;
    }
    return 0;
}

void describe(const ScannedPage& page, PageProfile& profile) {
    const Marks& marks = page.content.marks;
    for (const auto& [object, placed] : marks.pictures) {
        const auto& m = placed.largest.m;
        if (placed.largest.area() == 0) continue;
        Picture& picture = *profile.add_pictures() = placed.picture;
        picture.set_x_dpi(picture.width() * 72.0 / std::hypot(m[0], m[1]) / profile.user_unit());
        picture.set_y_dpi(picture.height() * 72.0 / std::hypot(m[2], m[3]) / profile.user_unit());
    }
    for (const auto& [name, font] : marks.fonts) *profile.add_fonts() = font;
    for (const auto& [name, space] : marks.spots) profile.add_spots(name);
    profile.mutable_forms()->Add(marks.forms.begin(), marks.forms.end());
    profile.set_transparency(marks.transparency);
    profile.set_overprint(marks.overprint);
    profile.set_managed(marks.managed);
    profile.set_depth(marks.transparency ? COLOUR : marks.depth);
    profile.set_content_bytes(static_cast<std::uint64_t>(std::min(marks.content_bytes, 1e18)));
    profile.set_painted(painted_by(marks, Rectangle::of(profile.box()).area()));
    profile.set_weight(weight_of(marks, Rectangle::of(profile.box()).area()));

    if (std::ranges::any_of(items(key(page.dictionary, "/Annots")),
                            [](Object one) { return one.isIndirect() && one.isNull(); }))
        profile.add_warnings("an annotation is named but is not in the file");
    const Space blending = describe_space(key(key(page.dictionary, "/Group"), "/CS"));
    const bool converts =
        marks.blends_by_space && (blending.managed || blending.family == Space::Family::grey);
    if (converts && marks.black_from_rgb)
        profile.add_warnings("its blend modes need RGB, so its black prints in all process colours");
    for (const Content::Parting& parting : page.content.partings) {
        if (converts || is_true(key(key(page.dictionary, "/Group"), "/K"))) break;
        // Patterns and glyphs may bring transparency into an overlay that does not use them.
        if (marks.transparency && parting.cut.has_overlay_depth() &&
            (marks.own_transfer || parting.cut.overprints_black()))
            continue;
        Cut& cut = *profile.add_cuts() = parting.cut;
        if (marks.transparency) cut.set_backdrop_depth(COLOUR);
    }
}

}  // namespace

PageProfile profile_page(PdfFile& file, std::uint32_t number, Box box) {
    PageProfile profile;
    profile.set_number(number);
    profile.set_object(file.pages().at(number - 1));
    try {
        if (!file.object(profile.object()).isDictionary())
            io::fail("the file is damaged: this page is missing");
        measure(file.object(profile.object()), box, profile);
        const ScannedPage page = file.scan(profile.object(), Rectangle::of(profile.box()).area());
        profile.set_intent(output_intent(page.dictionary, file.catalogue()));
        describe(page, profile);
    } catch (const std::runtime_error& error) {
        profile.set_damage(error.what());
    }
    return profile;
}

}  // namespace pressfeed::rip::interpreter
