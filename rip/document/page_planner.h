#pragma once
#include "rip/document/working_space.h"
#include "rip/layout/placement.h"

namespace pressfeed::rip::document {

/// A page as an image at the printer's resolution, the right way up and then turned.
Image image_of(const PageProfile& page, io::Turn turn, const Settings& settings);

/// How the whole page is drawn. `placement` is that of its image, and becomes that of the drawing, which is
/// cropped and scaled already. Throws if it is too large to draw.
PagePlan plan_page(const PageProfile& page, io::Turn turn, const Settings& settings, Placement& placement);

/// Where a photo lies on the sheet, and the turn that it needs to lie there.
struct PlacedPhoto {
    io::Turn turn;
    Placement placement;
};
/// `page` is the drawing's placement. Empty if too little of the photo shows to be worth decoding whole.
std::optional<PlacedPhoto> place_photo(const Photo& photo, const Drawing& drawing, const Placement& page);

struct PlannedPage {
    const PageProfile* profile;
    const WorkingSpace* space;
    Placement placement;
    PagePlan* plan;
};
/// Finds for one file's pages what need not be drawn, or not in colour, or only once.
void take_short_cuts(const std::vector<PlannedPage>& pages, const Settings& settings);

}  // namespace pressfeed::rip::document
