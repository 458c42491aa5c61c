#pragma once
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "rip/interpreter/objects.h"

namespace pressfeed::rip::interpreter {

/// What a paint may do to what lies under it, from the least to the most.
enum class Effect { hides, overprints_black, mixes };

/// Whether a paint is solid black, and what that does to the other process colours.
enum class Blackness { knocks_out, leaves_them, other };

struct Content;

/// What a content stream paints, with all that it calls. Every doubt is settled towards the costlier answer.
struct Marks {
    struct PlacedPicture {
        Picture picture;
        Matrix largest;
    };

    /// `matrix` leads from the other's space into this one's.
    void add(const Marks& other, const Matrix& matrix);
    void add(const Picture& picture, const Matrix& matrix);

    Depth depth = BLACK;
    Effect effect = Effect::hides;
    bool transparency = false;
    bool blends = false;           // In a mode other than Normal.
    bool blends_by_space = false;  // In one whose result is another in CMYK than in RGB.
    bool overprint = false;
    bool managed = false;
    bool black_from_rgb = false;
    bool shadings = false;
    bool own_transfer = false;  // Some paint may not go through the transfer function that the page is given.
    std::map<std::string, Object> spots;
    std::map<std::uint64_t, PlacedPicture> pictures;
    std::map<std::string, Font> fonts;  // By name.
    /// Forms, patterns and glyphs, by object.
    std::map<std::uint64_t, std::shared_ptr<const Content>> streams;
    std::set<std::uint64_t> forms;
    std::set<std::uint64_t> composited;  // Forms whose group matters, since they are not painted plainly.
    std::set<std::uint64_t> masks;
    double content_bytes = 0;
    std::size_t inked = 0;       // Paints, other than of white on blank paper.
    std::optional<Photo> photo;  // If it is the only one.
};

/// A content stream as Ghostscript is to get it: RGB black and white are grey, and only the resources that it
/// uses are left.
struct Content {
    /// One of a page's painting operations, within `text`.
    struct Paint {
        std::size_t first;
        std::size_t end;
        bool path;
    };
    struct Parting {
        Cut cut;
        std::size_t at;  // In `text`.
        std::string closing;
        Effect effect = Effect::hides;  // Of the overlay.
        std::set<Blackness> paints;
    };

    std::string text;
    std::map<std::string, std::map<std::string, Object>> resources;
    Marks marks;
    bool inherits_space = false;  // It sets a colour in its caller's colour space.
    std::vector<Paint> paints;
    std::vector<Parting> partings;
};

/// How many times pictures and shadings cover a page of this area.
double painted_by(const Marks& marks, double area);
/// Ranks what is drawn by its work, for a page of this area.
double weight_of(const Marks& marks, double area);

}  // namespace pressfeed::rip::interpreter
