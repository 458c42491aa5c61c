#include "control/cli/inspect_command.h"

#include <fmt/format.h>

#include <chrono>

#include "control/cli/passwords.h"
#include "control/cli/terminal.h"
#include "rip/document/document.h"
#include "rip/document/page_planner.h"
#include "rip/source/source.h"

namespace pressfeed::control {
namespace {

using rip::document::PageProfile;

constexpr double kLowDpi = 150;

double rounded(double value) { return std::round(value * 10) / 10; }

Json describe_page(std::uint32_t number, const rip::Image& image) {
    const double scale = image.resolution.absolute ? 1 : kAssumedDpi / image.resolution.x;
    Json spots = Json::array();
    for (const rip::Spot& spot : image.spots) spots.push_back(spot.name);
    return {{"page", number},
            {"width_mm", rounded(image.size.width * 25.4 / image.resolution.x / scale)},
            {"height_mm", rounded(image.size.height * 25.4 / image.resolution.y / scale)},
            {"spots", spots},
            {"transparency", image.alpha},
            {"overprint", false},
            {"images", Json::array()},
            {"fonts", Json::array()},
            {"reused", Json::array()},
            {"warnings", image.warnings}};
}

void add_image(Json& page, Json image) {
    const double dpi = std::min(image["x_dpi"].get<double>(), image["y_dpi"].get<double>());
    // Smaller ones are rules, tints and codes.
    if (dpi < kLowDpi && image["width"] > 64 && image["height"] > 64)
        page["warnings"].push_back(fmt::format("an image has only {:.0f} dpi", dpi));
    page["images"].push_back(std::move(image));
}

void inspect_images(const rip::File& file, const PageChoice& choice, Json& report) {
    const std::vector<rip::ImageId> images = rip::list_images(file);
    report.update({{"kind", "image"}, {"page_count", images.size()}});
    for (const std::uint32_t number : choice.numbers(images.size())) {
        const rip::Image image = rip::probe_image(file, images[number - 1]);
        Json page = describe_page(number, image);
        const double scale = image.resolution.absolute ? 1 : kAssumedDpi / image.resolution.x;
        if (!image.resolution.absolute)
            page["warnings"].push_back(
                fmt::format("it has no resolution, so {} dpi is assumed", kAssumedDpi));
        add_image(page,
                  {{"width", image.size.width},
                   {"height", image.size.height},
                   {"bits", image.line_art ? 1
                            : image.deep   ? 16
                                           : 8},
                   {"colour", fmt::format("{}{}", image.profile.empty() ? "" : "ICC ", name(image.space))},
                   {"x_dpi", rounded(image.resolution.x * scale)},
                   {"y_dpi", rounded(image.resolution.y * scale)}});
        report["pages"].push_back(std::move(page));
    }
}

Json describe_profile(const PageProfile& profile, const std::map<std::uint64_t, std::size_t>& pages_of) {
    if (!profile.damage().empty()) return {{"page", profile.number()}, {"error", profile.damage()}};
    rip::Settings fine;
    fine.x_dpi = fine.y_dpi = 2540;
    Json page = describe_page(profile.number(), image_of(profile, {}, fine));
    page.update({{"transparency", profile.transparency()},
                 {"overprint", profile.overprint()},
                 {"warnings", std::vector(profile.warnings().begin(), profile.warnings().end())},
                 {"rotate", profile.rotate()},
                 {"output_intent", profile.intent() != 0},
                 {"content_bytes", profile.content_bytes()}});
    const auto note_reuse = [&](const char* kind, std::uint64_t object, std::uint64_t uses) {
        if (object != 0 && (pages_of.at(object) > 1 || uses > 1))
            page["reused"].push_back(
                {{"kind", kind}, {"object", object >> 16}, {"pages", pages_of.at(object)}});
    };
    for (const rip::document::Picture& picture : profile.pictures()) {
        add_image(page, {{"width", picture.width()},
                         {"height", picture.height()},
                         {"bits", picture.bits()},
                         {"colour", picture.space()},
                         {"x_dpi", rounded(picture.x_dpi())},
                         {"y_dpi", rounded(picture.y_dpi())},
                         {"filter", picture.filter()},
                         {"masked", picture.masked()},
                         {"uses", picture.uses()}});
        note_reuse("image", picture.object(), picture.uses());
    }
    for (const std::uint64_t form : profile.forms()) note_reuse("form", form, 1);
    for (const rip::document::Font& font : profile.fonts()) {
        page["fonts"].push_back(
            {{"name", font.name()}, {"type", font.kind()}, {"embedded", font.embedded()}});
        if (!font.embedded())
            page["warnings"].push_back(fmt::format("the font '{}' is not embedded", font.name()));
    }
    return page;
}

void inspect_document(const std::string& path, const rip::File& file, const PageChoice& choice,
                      const rip::document::Limits& limits, Json& report) {
    rip::document::Interpreter interpreter(limits);
    rip::document::Document document(interpreter, file, passwords_for(path, choice.passwords));
    report.update({{"kind", document.converted() ? "PostScript" : "PDF"},
                   {"page_count", document.page_count()},
                   {"warnings", document.warnings()}});
    std::vector<PageProfile> profiles;
    std::map<std::uint64_t, std::size_t> pages_of;
    document.survey(choice.numbers(document.page_count()), choice.box, [&](PageProfile& profile) {
        for (const rip::document::Picture& picture : profile.pictures()) ++pages_of[picture.object()];
        for (const std::uint64_t form : profile.forms()) ++pages_of[form];
        if (!profile.damage().empty() && !report.contains("error"))
            report["error"] = fmt::format("{}, page {}: {}", path, profile.number(), profile.damage());
        profiles.push_back(std::move(profile));
    });
    for (const PageProfile& profile : profiles)
        report["pages"].push_back(describe_profile(profile, pages_of));
}

std::string text_of(const Json& value) {
    return value.is_string() ? printable(value.get<std::string>()) : value.dump();
}

std::string page_text(const Json& page) {
    if (page.contains("error"))
        return fmt::format("\npage {}: {}", text_of(page["page"]), text_of(page["error"]));
    std::string text =
        fmt::format("\npage {}: {} x {} mm{}{}", text_of(page["page"]), text_of(page["width_mm"]),
                    text_of(page["height_mm"]), page["transparency"] == true ? ", transparency" : "",
                    page["overprint"] == true ? ", overprint" : "");
    const auto line = [&](const char* label, const std::string& rest) {
        text += fmt::format("\n  {:8}{}", label, rest);
    };
    for (const Json& image : page["images"]) {
        line("image", fmt::format("{} x {} pixels, {}-bit {}, {} x {} dpi", text_of(image["width"]),
                                  text_of(image["height"]), text_of(image["bits"]), text_of(image["colour"]),
                                  text_of(image["x_dpi"]), text_of(image["y_dpi"])));
    }
    for (const Json& spot : page["spots"]) line("spot", text_of(spot));
    for (const Json& font : page["fonts"])
        line("font", fmt::format("{} ({})", text_of(font["name"]), text_of(font["type"])));
    for (const Json& object : page["reused"])
        line("reused", fmt::format("{} {}, on {} page(s)", text_of(object["kind"]), text_of(object["object"]),
                                   text_of(object["pages"])));
    for (const Json& warning : page["warnings"]) line("warning", text_of(warning));
    return text;
}

}  // namespace

Json inspect_file(const std::string& path, const PageChoice& choice, const rip::document::Limits& limits) {
    const auto start = std::chrono::steady_clock::now();
    Json report{{"ok", true},
                {"file", path},
                {"kind", "unknown"},
                {"page_count", 0},
                {"warnings", Json::array()},
                {"pages", Json::array()}};
    try {
        const auto file = std::make_shared<io::InputFile>(path);
        if (rip::document::language_of(*file) == rip::document::Language::none) {
            inspect_images(file, choice, report);
        } else {
            inspect_document(path, file, choice, limits, report);
        }
    } catch (const std::exception& error) {
        report["error"] = fmt::format("{}: {}", path, error.what());
    }
    report["ok"] = !report.contains("error");
    report["seconds"] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return report;
}

std::string preflight_text(const Json& report) {
    std::string text = fmt::format("{}: {}, {} page(s)", text_of(report["file"]), text_of(report["kind"]),
                                   text_of(report["page_count"]));
    for (const Json& warning : report["warnings"]) text += "\nwarning: " + text_of(warning);
    for (const Json& page : report["pages"]) text += page_text(page);
    return text;
}

}  // namespace pressfeed::control
