#include "rip/interpreter/content.h"

namespace pressfeed::rip::interpreter {

void Marks::add(const Marks& other, const Matrix& matrix) {
    transparency |= other.transparency;
    blends |= other.blends;
    blends_by_space |= other.blends_by_space;
    overprint |= other.overprint;
    managed |= other.managed;
    black_from_rgb |= other.black_from_rgb;
    shadings |= other.shadings;
    own_transfer |= other.own_transfer;
    spots.insert(other.spots.begin(), other.spots.end());
    fonts.insert(other.fonts.begin(), other.fonts.end());
    streams.insert(other.streams.begin(), other.streams.end());
    forms.insert(other.forms.begin(), other.forms.end());
    composited.insert(other.composited.begin(), other.composited.end());
    masks.insert(other.masks.begin(), other.masks.end());
    content_bytes += other.content_bytes;
    for (const auto& [object, placed] : other.pictures) add(placed.picture, placed.largest.then(matrix));
}

void Marks::add(const Picture& picture, const Matrix& matrix) {
    const auto [entry, first] = pictures.try_emplace(picture.object(), PlacedPicture{picture, matrix});
    if (first) return;
    PlacedPicture& known = entry->second;
    const std::uint64_t uses = known.picture.uses() + picture.uses();
    if (matrix.area() > known.largest.area()) known = {picture, matrix};
    known.picture.set_uses(uses);
}

double painted_by(const Marks& marks, double area) {
    double painted = marks.shadings ? 1 : 0;
    for (const auto& [object, placed] : marks.pictures)
        painted += static_cast<double>(placed.picture.uses()) *
                   (placed.largest.area() < area ? placed.largest.area() / area : 1);
    return painted;
}

// The unit is about a millisecond at 1200 dpi.
double weight_of(const Marks& marks, double area) {
    constexpr double kLetter = 612 * 792;
    double weight = marks.content_bytes / 5000;
    for (const auto& [object, placed] : marks.pictures)
        weight += static_cast<double>(placed.picture.uses()) * placed.picture.width() *
                  placed.picture.height() / 2e4;
    return weight + area / kLetter *
                        ((marks.depth == COLOUR ? 30 : 0) + (marks.transparency ? 500 : 0) +
                         300 * painted_by(marks, area));
}

}  // namespace pressfeed::rip::interpreter
