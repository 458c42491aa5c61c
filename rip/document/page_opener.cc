#include "rip/document/page_opener.h"

#include "io/error.h"
#include "rip/document/drawn_rows.h"
#include "rip/document/page_planner.h"

namespace pressfeed::rip::document {
namespace {

Image image_of(const Drawing& drawing, const WorkingSpace& space) {
    Image image;
    image.size = {drawing.width(), drawing.height()};
    image.drawn = true;
    image.as_ink = drawing.depth() != COLOUR;
    image.space = drawing.depth() == COLOUR ? ColourSpace::cmyk : ColourSpace::grey;
    if (drawing.depth() == COLOUR) image.profile = space.profile;
    return image;
}

}  // namespace

/// What lies under a page's overlay, or is all of the page.
class PageOpener::Backdrop {
public:
    Backdrop(PageOpener& opener, const Wanted& page, Input input, const WorkingSpace& space, bool kept)
        : identity(page.plan.cut().identity()),
          bytes(kept ? KeptSheet::bytes_for(opener.plan_->settings(), page.placement.sheet()) : 0),
          opener_(opener),
          input_(std::move(input)),
          space_(space),
          plan_(page.plan),
          placement_(page.placement),
          // Rows under black are asked for here and there, and long after the others.
          revisited_(page.reading.revisited || plan_.cut().overprints_black() || (identity != 0 && !kept)) {
        Drawing& drawing = *plan_.mutable_drawing();
        if (plan_.has_cut()) drawing.set_layer(Drawing::BACKDROP);
        drawing.set_paints(plan_.cut().paints());
        if (!plan_.cut().has_photo())
            drawn_ = draw_layer(opener.studio_, input_, drawing,
                                {page.reading.order, page.reading.ahead || kept, revisited_}, alpha());
    }

    Layer open(bool blackened) {
        const std::lock_guard lock(opening_);
        if (!source_) source_ = plan_.cut().has_photo() ? open_photo() : open_drawing();
        Layer& layer = layers_[blackened ? 1 : 0];
        if (layer.page) return layer;
        Image image = source_->image();
        image.blackened = blackened;
        if (plan_.cut().has_photo()) image.profile = photo_profile_;
        layer.page = std::make_shared<Page>(
            opener_.plan_, std::make_shared<Source>(image, [source = source_] { return source->reader(); }),
            placement_);
        if (bytes > 0)
            layer.kept = std::make_shared<KeptSheet>(opener_.plan_->settings(), placement_.sheet());
        return layer;
    }

    const std::uint64_t identity;
    const std::uint64_t bytes;

private:
    [[nodiscard]] bool alpha() const { return opener_.plan_->settings().generates(Ink::Generate::alpha); }

    std::shared_ptr<Source> open_drawing() {
        Image image = image_of(plan_.drawing(), space_);
        image.alpha = alpha();
        if (!plan_.drawing().spots().empty())
            image.spots = draw_swatches(opener_.studio_, input_, plan_.drawing());
        return std::make_shared<Source>(image, drawn_);
    }

    std::shared_ptr<Source> open_photo() {
        const Photo& photo = plan_.cut().photo();
        const PlacedPhoto placed = place_photo(photo, plan_.drawing(), placement_).value();
        const Studio::Extracted stored = opener_.studio_.extract(input_, photo.object());
        auto source =
            std::make_shared<Source>(stored.file, stored.image, placed.turn, opener_.spool_, revisited_);
        const Image& image = source->image();
        if (image.size != Size{placed.placement.across.count, placed.placement.along.count} ||
            (image.space == ColourSpace::cmyk) != photo.cmyk())
            io::fail("the file is damaged: its image is not of the size or colours that it is said to have");
        photo_profile_ = stored.profile;
        if (photo_profile_.empty() && photo.cmyk()) photo_profile_ = space_.profile;
        if (photo_profile_.empty() && image.space == ColourSpace::rgb)
            photo_profile_.assign(space_.colour.rgb().begin(), space_.colour.rgb().end());
        placement_ = placed.placement;
        return source;
    }

    PageOpener& opener_;
    const Input input_;
    const WorkingSpace& space_;
    PagePlan plan_;
    Placement placement_;
    const bool revisited_;
    MakeReader drawn_;
    std::mutex opening_;
    std::shared_ptr<Source> source_;
    ProfileBytes photo_profile_;
    std::array<Layer, 2> layers_;
};

PageOpener::PageOpener(std::shared_ptr<Plan> plan, std::vector<Setup> setups, Spool spool,
                       const Limits& limits, std::size_t interpreters)
    : plan_(std::move(plan)),
      setups_(std::move(setups)),
      spool_(std::move(spool)),
      studio_(limits, interpreters) {}

std::function<Sheet()> PageOpener::begin(const Wanted& page) {
    const std::lock_guard lock(mutex_);
    const Setup& setup = setups_.at(page.plan.setup());
    if (!spaces_.contains(page.plan.setup())) {
        const WorkingSpace working(setup, plan_->settings());
        spaces_.emplace(page.plan.setup(), Space{working, std::make_shared<Request::Colour>(working.colour)});
    }
    const Space& space = spaces_.at(page.plan.setup());
    const Input input{page.file, page.name, setup.password(), space.colour};
    const std::shared_ptr<Backdrop> backdrop = find_backdrop(page, input, space.working);
    const Cut& cut = page.plan.cut();
    if (!cut.has_overlay_depth()) return [backdrop] { return Sheet{backdrop->open(false)}; };

    Drawing drawing = page.plan.drawing();
    drawing.clear_spots();
    drawing.set_depth(cut.overlay_depth());
    drawing.set_paints(cut.paints());
    auto overlay = std::make_shared<Source>(image_of(drawing, space.working),
                                            draw_overlay(studio_, input, drawing, page.reading, cut));
    return [this, backdrop, overlay, placement = page.placement, blackens = cut.overprints_black()] {
        return Sheet{backdrop->open(false), std::make_shared<Page>(plan_, overlay, placement),
                     blackens ? backdrop->open(true) : Layer()};
    };
}

std::shared_ptr<PageOpener::Backdrop> PageOpener::find_backdrop(const Wanted& page, const Input& input,
                                                                const WorkingSpace& space) {
    constexpr std::size_t kMostShared = 64;
    const std::uint64_t identity = page.plan.cut().identity();
    if (identity == 0) return std::make_shared<Backdrop>(*this, page, input, space, false);
    const auto known = std::ranges::find(shared_, identity, &Backdrop::identity);
    if (known != shared_.end()) {
        shared_.splice(shared_.begin(), shared_, known);
        return shared_.front();
    }
    const bool fits = KeptSheet::bytes_for(plan_->settings(), page.placement.sheet()) <= spool_.memory;
    shared_.push_front(std::make_shared<Backdrop>(*this, page, input, space, fits));
    std::uint64_t total = 0;
    std::size_t count = 0;
    shared_.remove_if(
        [&](const auto& one) { return (total += one->bytes) > spool_.memory || ++count > kMostShared; });
    return shared_.front();
}

}  // namespace pressfeed::rip::document
