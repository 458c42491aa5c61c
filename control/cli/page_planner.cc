#include "control/cli/page_planner.h"

#include <unistd.h>

#include <cmath>
#include <deque>

#include "control/cli/passwords.h"
#include "control/protocol/job.h"
#include "io/error.h"
#include "io/process/sandbox.h"
#include "rip/colour/conversion.h"
#include "rip/document/page_planner.h"
#include "rip/layout/head_map.h"
#include "rip/source/source.h"

namespace pressfeed::control {

namespace document = rip::document;

namespace {

wire::Source source_of(const rip::Image& image, std::uint64_t stored_bytes) {
    wire::Source source;
    source.set_coding(static_cast<wire::Source::Coding>(image.coding));
    source.set_pixels(std::uint64_t{image.size.width} * image.size.height);
    source.set_stored_bytes(stored_bytes);
    source.set_height(image.size.height);
    source.set_pixel_bytes(image.pixel_bytes());
    source.set_cmyk_or_grey(image.space == rip::ColourSpace::grey ||
                            (image.space == rip::ColourSpace::cmyk && image.profile.empty()));
    source.set_turned(image.held);
    return source;
}

wire::Source source_of(const document::PageProfile& profile) {
    wire::Source source;
    for (const document::Picture& picture : profile.pictures())
        source.set_pixels(source.pixels() +
                          std::uint64_t{picture.width()} * picture.height() * picture.uses());
    source.set_stored_bytes(profile.content_bytes());
    source.set_painted(profile.painted());
    source.set_transparent(profile.transparency());
    return source;
}

}  // namespace

PagePlanner::PagePlanner(const PrintRequest& request, const LoadedPrinter& printer, PlannedJob& planned)
    : request_(request), printer_(printer), settings_(settings_of(printer.printer)), planned_(planned) {}

void PagePlanner::add_file(const std::string& path, const std::string& stem) {
    wire::Page page;
    page.set_path(request_.live ? "standard input" : path);
    page.set_stem(stem);
    notes_.clear();
    try {
        const auto file = request_.live ? request_.live->header() : std::make_shared<io::InputFile>(path);
        page.set_revision(file->revision());
        document::language_of(*file) == document::Language::none ? add_images(file, page)
                                                                 : add_document(file, page);
    } catch (const std::exception& error) {
        io::fail("{}: {}", page_label(page), error.what());
    }
    for (const std::string& note : notes_)
        planned_.warnings.push_back(fmt::format("{}: {}", page.path(), note));
}

void PagePlanner::add_images(const rip::File& file, wire::Page& page) {
    const std::vector<rip::ImageId> images = rip::list_images(file);
    for (const std::uint32_t number : request_.pages.numbers(images.size())) {
        page.set_image(images[number - 1]);
        page.set_number(number);
        const rip::Image image =
            rip::probe_image(file, page.image(), io::Turn::from_number(planned_.job.turn()));
        *add_page(image, page).mutable_source() = source_of(image, file->size() / images.size());
    }
}

void PagePlanner::add_document(const rip::File& file, wire::Page& page) {
    wire::Job& job = planned_.job;
    if (!interpreter_) interpreter_.emplace(job.limits());
    if (!io::can_confine_files())
        notes_.emplace(
            "this kernel has no Landlock, so only Ghostscript's own checks keep it from other files");
    document::Document pdf(*interpreter_, file, passwords_for(page.path(), request_.pages.passwords));
    notes_.insert(pdf.warnings().begin(), pdf.warnings().end());
    const std::vector<std::uint32_t> numbers = request_.pages.numbers(pdf.page_count());
    if (std::ssize(numbers) > kMaxPages) io::fail("a job has at most {} pages", kMaxPages);
    if (pdf.converted()) planned_.converted.push_back(pdf.pdf());
    page.set_revision(pdf.pdf()->revision());

    std::deque<document::PageProfile> profiles;
    std::vector<document::PlannedPage> pages;
    const io::Turn turn = io::Turn::from_number(job.turn());
    pdf.survey(numbers, request_.pages.box, [&](document::PageProfile& profile) {
        page.set_number(profile.number());
        page.mutable_drawn();
        if (!profile.damage().empty()) throw std::runtime_error(profile.damage());
        notes_.insert(profile.warnings().begin(), profile.warnings().end());
        for (const document::Font& font : profile.fonts()) {
            if (!font.embedded() && !pdf.converted())
                notes_.insert(
                    fmt::format("the font '{}' is not embedded, so a substitute is used", font.name()));
        }
        wire::Page& added = add_page(image_of(profile, turn, settings_), page);
        rip::Placement placement = placement_of(added);
        *added.mutable_drawn() = plan_page(profile, turn, settings_, placement);
        for (wire::Run* run : {added.mutable_across(), added.mutable_along()})
            run->set_first(0), run->set_count(run->printed());
        if (pdf.converted())
            added.mutable_drawn()->set_converted(fmt::format("/proc/{}/fd/{}", getpid(), pdf.pdf()->fd()));
        *added.mutable_source() = source_of(profile);
        // Thousands of pages would hold as many lists that nothing reads again.
        for (auto unused : {&document::PageProfile::clear_pictures, &document::PageProfile::clear_fonts})
            (profile.*unused)();
        pages.push_back({&profiles.emplace_back(profile), nullptr, placement, added.mutable_drawn()});
    });
    page.clear_number();

    std::map<std::uint64_t, std::pair<int, document::WorkingSpace>> spaces;  // By output intent.
    for (document::PlannedPage& planned : pages) {
        const std::uint64_t intent = planned.profile->intent();
        if (!spaces.contains(intent)) {
            document::Setup& setup = *job.add_setups();
            setup.set_password(pdf.password());
            setup.set_managed(std::ranges::any_of(profiles, &document::PageProfile::managed));
            if (intent != 0) setup.set_intent(pdf.read_stream(intent));
            spaces.try_emplace(intent, job.setups_size() - 1, document::WorkingSpace(setup, settings_));
        }
        planned.plan->set_setup(spaces.at(intent).first);
        planned.space = &spaces.at(intent).second;
    }
    if (!request_.full_render) take_short_cuts(pages, settings_);
    int index = job.pages_size() - static_cast<int>(pages.size());
    for (const document::PlannedPage& planned : pages)
        job.mutable_pages(index++)->mutable_source()->set_share_drawn((planned.plan->weight() + 1e-6) /
                                                                      (planned.profile->weight() + 1e-6));
}

wire::Page& PagePlanner::add_page(const rip::Image& image, wire::Page& page) {
    if (planned_.job.pages_size() == kMaxPages) io::fail("a job has at most {} pages", kMaxPages);
    lay_out(request_.sheet, image, printer_.printer, page);
    const rip::Placement placement = placement_of(page);
    const double inches = placement.sheet().width / settings_.x_dpi;
    if (printer_.width_inches &&
        placement.sheet().width > std::round(*printer_.width_inches * settings_.x_dpi))
        io::fail(
            "it would print {:.1f} mm wide, and the printer prints {:.1f} mm; use --width, --rotate or "
            "--crop",
            inches * 25.4, *printer_.width_inches * 25.4);
    const auto [width, height] = plane_size(settings_, placement.sheet());
    page.set_width(width);
    page.set_height(height);

    notes_.insert(image.warnings.begin(), image.warnings.end());
    if (!image.resolution.absolute && !request_.sheet.size[0] && !request_.sheet.size[1])
        notes_.insert(fmt::format("it has no resolution, so {} dpi is assumed", kAssumedDpi));
    const bool reduced =
        placement.across.printed < placement.across.count || placement.along.printed < placement.along.count;
    if (image.line_art && reduced && !settings_.average_line_art)
        notes_.emplace(
            "this 1-bit art is finer than the print; its edges stay sharp, so the thinnest lines may "
            "drop out (see --line-art)");
    note_colour(image);
    return *planned_.job.add_pages() = page;
}

void PagePlanner::note_colour(const rip::Image& image) {
    if (!image.profile.empty() && !settings_.link.empty() && rip::Profile(settings_.link).takes(image.space))
        notes_.emplace("the device link is used instead of its embedded profile");
    for (const rip::Spot& spot : image.spots) {
        const rip::SpotRoute::Kind kind = route_spot(spot, settings_).kind;
        if (kind == rip::SpotRoute::Kind::process)
            notes_.insert(fmt::format("the spot colour '{}' is merged into process colour", spot.name));
        if (kind == rip::SpotRoute::Kind::omitted)
            notes_.insert(fmt::format("the spot colour '{}' is left out, as asked", spot.name));
        if (kind != rip::SpotRoute::Kind::unknown) continue;
        // A channel with a name is ink that somebody expects to see.
        const std::string problem =
            fmt::format("the file does not say how its channel '{}' looks", spot.name);
        if (!spot.name.starts_with("Extra "))
            io::fail("{0}; give --spot '{1}=INK' or --spot '{1}=omit'", problem, spot.name);
        notes_.insert(problem + ", so it is left out (see --spot)");
    }
}

}  // namespace pressfeed::control
