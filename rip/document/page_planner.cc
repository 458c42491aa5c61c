#include "rip/document/page_planner.h"

#include <map>
#include <set>

#include "io/checksum.h"
#include "io/error.h"
#include "rip/document/geometry.h"
#include "rip/document/strip.h"

namespace pressfeed::rip::document {
namespace {

// A backdrop that weighs less is as quick to draw with each page as to lay an overlay on.
constexpr double kLeastBackdropWeight = 80;

io::Turn whole_turn(const PageProfile& page, io::Turn turn) {
    return io::Turn::clockwise(static_cast<int>(page.rotate())).then(turn);
}

/// On the unit square, with y downwards.
Matrix matrix_of(io::Turn turn) {
    const Matrix reversal{{turn.reverse_columns ? -1.0 : 1.0, 0, 0, turn.reverse_rows ? -1.0 : 1.0,
                           turn.reverse_columns ? 1.0 : 0.0, turn.reverse_rows ? 1.0 : 0.0}};
    return turn.transpose ? reversal.then({{0, 1, 1, 0, 0, 0}}) : reversal;
}

std::array<double, 2> inches_of(const PageProfile& page, io::Turn turn) {
    const Rectangle box = Rectangle::of(page.box());
    const std::size_t across = whole_turn(page, turn).transpose ? 1 : 0;
    return {box.length(across) * page.user_unit() / 72, box.length(1 - across) * page.user_unit() / 72};
}

std::uint64_t identity_on_sheet(const Cut& cut, const PagePlan& plan) {
    Drawing place = plan.drawing();
    place.clear_page();
    place.clear_depth();
    const std::string bytes = fmt::format("{} {} {} {}", cut.identity(), cut.backdrop_depth() == COLOUR,
                                          plan.setup(), place.SerializeAsString());
    return io::checksum({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()}) | 1;
}

bool can_part(const Cut& cut, const PlannedPage& page, const Settings& settings) {
    if (!cut.has_overlay_depth()) return true;
    // A choke looks at neighbouring pixels, and a spot's plate decides whether its ink is generated.
    const bool spots = !page.profile->spots().empty();
    const bool generated =
        settings.generates(Ink::Generate::flood) || settings.generates(Ink::Generate::coverage);
    return !settings.chokes() && !settings.generates(Ink::Generate::alpha) && !(spots && generated) &&
           !(cut.overprints_black() && (spots || !page.space->direct));
}

bool can_decode(const Cut& cut, const PlannedPage& page, const Settings& settings) {
    if (!cut.has_photo() || settings.chokes() || settings.generates(Ink::Generate::alpha) ||
        !page.profile->spots().empty())
        return false;
    // Its colours must go the way that the rest of the file's go.
    const bool same_way =
        (page.space->direct && settings.link.empty()) || (cut.photo().cmyk() && !cut.photo().managed());
    return same_way && place_photo(cut.photo(), page.plan->drawing(), page.placement);
}

}  // namespace

Image image_of(const PageProfile& page, io::Turn turn, const Settings& settings) {
    const auto [width, height] = inches_of(page, turn);
    const auto pixels = [](double exact) {
        return static_cast<std::uint32_t>(std::clamp(std::round(exact + 1e-7), 1.0, 4e9));
    };
    Image image;
    image.size = {pixels(width * settings.x_dpi), pixels(height * settings.y_dpi)};
    image.resolution = {image.size.width / width, image.size.height / height, true};
    for (const std::string& name : page.spots()) image.spots.push_back({name, SpotColour{}});
    return image;
}

PagePlan plan_page(const PageProfile& page, io::Turn turn, const Settings& settings, Placement& placement) {
    if (placement.across.printed > kMaxDrawnWidth || placement.along.printed > kMaxDrawnHeight)
        io::fail("it would be drawn at {} x {} pixels; the limit is {} x {}", placement.across.printed,
                 placement.along.printed, kMaxDrawnWidth, kMaxDrawnHeight);
    if (page.spots().size() > static_cast<int>(kMaxSpots))
        io::fail("it has {} spot colours; the limit is {}", page.spots().size(), kMaxSpots);
    const Rectangle box = Rectangle::of(page.box());
    const Matrix to_unit{{1 / box.length(0), 0, 0, -1 / box.length(1), -box.sides[0] / box.length(0),
                          box.sides[3] / box.length(1)}};
    const Size size = image_of(page, turn, settings).size;
    const std::array inches = inches_of(page, turn);
    Matrix to_pixels;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        Run& run = axis == 0 ? placement.across : placement.along;
        const double whole = axis == 0 ? size.width : size.height;
        const double scale = static_cast<double>(run.printed) / run.count;
        // A page at its own size keeps its exact scale, which barcodes need, and stands on its lower edge.
        const double length =
            run.printed == run.count ? inches[axis] * (axis == 0 ? settings.x_dpi : settings.y_dpi) : whole;
        to_pixels.m[3 * axis] = length * scale;
        to_pixels.m[4 + axis] = ((axis == 0 ? 0 : whole - length) - run.first) * scale;
        run.first = 0;
        run.count = run.printed;
    }

    PagePlan plan;
    plan.set_weight(page.weight());
    Drawing& drawing = *plan.mutable_drawing();
    drawing.set_page(page.object());
    *drawing.mutable_box() = page.box();
    assign(drawing.mutable_matrix(), to_unit.then(matrix_of(whole_turn(page, turn))).then(to_pixels).m);
    drawing.set_width(placement.across.printed);
    drawing.set_height(placement.along.printed);
    drawing.set_x_dpi(settings.x_dpi);
    drawing.set_y_dpi(settings.y_dpi);
    drawing.set_depth(COLOUR);
    *drawing.mutable_spots() = page.spots();
    return plan;
}

std::optional<PlacedPhoto> place_photo(const Photo& photo, const Drawing& drawing, const Placement& page) {
    const Matrix to_pixels = Matrix::of(drawing.matrix());
    // An image's first row is at the top of its unit square.
    const Matrix matrix = Matrix{{1, 0, 0, -1, 0, 1}}.then(Matrix::of(photo.matrix())).then(to_pixels);
    const auto& m = matrix.m;
    PlacedPhoto placed{{m[0] + m[1] < 0, m[2] + m[3] < 0, matrix.transposes()}, page};
    const Rectangle area = matrix.apply(kUnitSquare);
    const Rectangle clip = to_pixels.apply(Rectangle::of(photo.clip()));
    double shown_share = 1;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        Run& run = axis == 0 ? placed.placement.across : placed.placement.along;
        // An image has the pixels whose centres it covers, and a clip those that it touches.
        const double start = std::round(area.sides[axis]);
        const double printed = std::round(area.sides[axis + 2]) - start;
        const double first = std::max({start, std::floor(clip.sides[axis] + 1e-3), 0.0});
        const double end = std::min(
            {start + printed, std::ceil(clip.sides[axis + 2] - 1e-3), static_cast<double>(run.printed)});
        if (!(end > first && printed <= kMaxWidth)) return std::nullopt;
        shown_share *= (end - first) / printed;
        const auto left = static_cast<std::uint32_t>(first);
        const auto right = static_cast<std::uint32_t>(run.printed - end);
        run = {0,
               (axis == 0) != placed.turn.transpose ? photo.width() : photo.height(),
               static_cast<std::uint32_t>(printed),
               run.before + left,
               run.after + right,
               run.repeats,
               run.gap + left + right,
               static_cast<std::uint32_t>(first - start),
               static_cast<std::uint32_t>(start + printed - end)};
    }
    // A few large pixels are a pattern or a code, whose edges must stay sharp.
    constexpr double kLeastDpi = 60;
    const Placement& at = placed.placement;
    const bool fine = at.across.count * drawing.x_dpi() >= kLeastDpi * at.across.printed &&
                      at.along.count * drawing.y_dpi() >= kLeastDpi * at.along.printed;
    const bool photograph =
        static_cast<double>(photo.width()) * photo.height() >= (fine ? 100'000 : 1'000'000);
    const bool large =
        static_cast<double>(at.across.shown()) * at.along.shown() >= 0.1 * drawing.width() * drawing.height();
    return photograph && large && shown_share >= 0.2 ? std::optional(placed) : std::nullopt;
}

void take_short_cuts(const std::vector<PlannedPage>& pages, const Settings& settings) {
    // Alpha is found in colour, and only of all that a page paints.
    const bool alpha = settings.generates(Ink::Generate::alpha);
    std::map<std::uint64_t, std::size_t> uses;
    for (const PlannedPage& page : pages) {
        for (const Cut& cut : page.profile->cuts())
            uses[identity_on_sheet(cut, *page.plan)] += can_part(cut, page, settings) ? 1 : 0;
    }
    std::set<std::uint64_t> drawn;
    for (const PlannedPage& page : pages) {
        // Grey goes to the black ink as it stands, so it can stand for K only where that does too.
        const auto allowed = [&](Depth depth) { return page.space->direct && !alpha ? depth : COLOUR; };
        const bool spots = !page.profile->spots().empty();
        Depth depth = page.profile->depth();
        for (Cut cut : page.profile->cuts()) {
            const std::uint64_t identity = identity_on_sheet(cut, *page.plan);
            if (!can_part(cut, page, settings)) continue;
            if (!can_decode(cut, page, settings)) cut.clear_photo();
            const bool shared = uses[identity] >= (cut.has_photo() ? 2 : 3) &&
                                (cut.has_photo() || cut.backdrop_weight() >= kLeastBackdropWeight);
            if (!shared && (!cut.has_photo() || page.plan->has_cut())) continue;
            cut.set_identity(shared ? identity : 0);
            cut.set_only_black(cut.only_black() && allowed(BLACK) == BLACK);
            if (cut.has_overlay_depth())
                cut.set_overlay_depth(cut.only_black() ? BLACK : allowed(cut.overlay_depth()));
            depth = cut.backdrop_depth();
            *page.plan->mutable_cut() = cut;
        }
        const Cut& cut = page.plan->cut();
        const bool drawn_before = cut.identity() != 0 && !drawn.insert(cut.identity()).second;
        const double saved = drawn_before ? 1 : cut.has_photo() ? 0.8 : 0;
        page.plan->set_weight(std::max(0.0, page.profile->weight() - saved * cut.backdrop_weight()));
        page.plan->mutable_drawing()->set_depth(spots ? COLOUR : allowed(depth));
    }
}

}  // namespace pressfeed::rip::document
