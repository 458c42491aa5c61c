#include "rip/interpreter/scanner.h"

#include "io/checksum.h"
#include "io/error.h"
#include "rip/interpreter/graphics_state.h"
#include "rip/interpreter/lexer.h"
#include "rip/interpreter/photo.h"

namespace pressfeed::rip::interpreter {
namespace {

using Family = Space::Family;

constexpr std::size_t kMaxPartings = 16;
constexpr int kMaxNesting = 64;

constexpr std::uint32_t code(std::string_view name) {
    std::uint32_t packed = 0;
    for (const unsigned char c : name.substr(0, 4)) packed = packed << 8 | c;
    return packed;
}

template <std::size_t kCount>
std::array<double, kCount> numbers(const Operation& operation, std::size_t count = kCount) {
    std::array<double, kCount> values{};
    for (std::size_t i = 0; i < count; ++i) values[i] = operation.number(count - 1 - i);
    return values;
}

}  // namespace

/// Through one stream.
class Scanner::Pass {
public:
    /// A page has no caller, and an area.
    Pass(Scanner& scanner, const Object& resources, const Pass* caller, double area = 0)
        : scanner_(scanner),
          resources_(resources),
          caller_(caller),
          area_(area),
          may_part_(caller == nullptr) {
        if (caller != nullptr) nesting_ = caller->nesting_ + 1;
        if (nesting_ > kMaxNesting)
            io::fail("its forms are nested more than {} deep, or one draws itself", kMaxNesting);
        if (caller == nullptr)
            state_.fill = state_.stroke = {.family = Family::grey, .inherited = false, .black = true};
        // Grey has no place here, since it stays on the black ink.
        for (const char* name : {"/DefaultRGB", "/DefaultCMYK"}) {
            if (!key(key(resources_, "/ColorSpace"), name).isNull())
                marks_.managed |= !use("/ColorSpace", name).isNull();
        }
    }

    void read(std::string_view text) {
        marks_.content_bytes += static_cast<double>(text.size());
        content_.text.reserve(text.size() + 64);
        Operation operation;
        for (Lexer lexer(text); lexer.next(operation);) {
            begun_ = content_.text.size();
            content_.text += operation.text;
            // Ghostscript refuses an operator that is run on from its last number.
            const std::string_view last = operation.operand(0);
            if (!last.empty() && last.end() == operation.name.begin() &&
                std::isdigit(static_cast<unsigned char>(last.back())) != 0)
                content_.text.insert(content_.text.size() - operation.name.size(), " ");
            obey(operation);
        }
    }

    void annotate(const Object& annotation) {
        Object normal = key(key(annotation, "/AP"), "/N");
        const Object appearance = normal.isStream() ? normal : key(normal, name_of(key(annotation, "/AS")));
        if (Object(appearance).isStream()) include(appearance, {}, true);
        // Ghostscript draws an annotation that has no appearance by itself, and some with transparency.
        marks_.transparency |=
            !key(annotation, "/CA").isNull() || name_of(key(annotation, "/Subtype")) == "/Highlight";
        marks_.managed = marks_.own_transfer = true;
        paint(COLOUR, Effect::mixes, false);
    }

    std::shared_ptr<const Content> read_glyphs(Object procedures) {
        for (const auto& [name, glyph] : procedures.getDictAsMap()) {
            const std::shared_ptr<const Content> drawn = include(glyph, {}, true);
            paint(drawn->marks.depth, drawn->marks.effect, false);
            content_.inherits_space |= drawn->inherits_space;
        }
        return std::make_shared<Content>(std::move(content_));
    }

    /// Whether its resources are, here too, those that it was read with.
    bool finds(const Content& content) {
        for (const auto& [kind, used] : content.resources) {
            for (auto [name, object] : used) {
                if (use(kind, name).unparse() != object.unparse()) return false;
            }
        }
        return true;
    }

    Content take() {
        std::erase_if(content_.partings,
                      [](const Content::Parting& parting) { return parting.effect == Effect::mixes; });
        return std::move(content_);
    }

    mutable bool borrowed = false;  // It, or something that it calls, used a resource of its callers.

private:
    void obey(const Operation& operation) {
        switch (code(operation.name)) {
            case code("q"): return saved_.push_back(state_);
            case code("Q"): return restore();
            case code("cm"): state_.matrix = Matrix{numbers<6>(operation)}.then(state_.matrix); return;
            case code("gs"): return set_parameters(use("/ExtGState", operation.resource_name(0)));
            case code("ri"): state_.own_intent = operation.operand(0) != "/RelativeColorimetric"; return;
            case code("g"):
            case code("G"): return set_device_colour(operation, Family::grey);
            case code("rg"):
            case code("RG"): return set_device_colour(operation, Family::rgb);
            case code("k"):
            case code("K"): return set_device_colour(operation, Family::cmyk);
            case code("cs"):
            case code("CS"): return set_space(operation);
            case code("sc"):
            case code("SC"):
            case code("scn"):
            case code("SCN"): return set_colour(operation);
            case code("re"): return add_rectangle(numbers<4>(operation));
            case code("m"): path_.reset(), ++subpaths_; return;
            case code("W"):
            case code("W*"): clips_ = true; return;
            case code("n"): return end_path(false, false);
            case code("f"):
            case code("F"):
            case code("f*"): return end_path(true, false);
            case code("S"):
            case code("s"): return end_path(false, true);
            case code("B"):
            case code("B*"):
            case code("b"):
            case code("b*"): return end_path(true, true);
            case code("l"):
            case code("c"):
            case code("v"):
            case code("y"):
            case code("h"): return extend_path();
            case code("d"): return set_dash(operation);
            case code("BT"): in_text_ = true; return;
            case code("ET"): return drop_unless(std::exchange(in_text_, false));
            case code("Tf"): return set_font(use("/Font", operation.resource_name(1)));
            case code("Tr"):
                state_.text_mode = static_cast<int>(std::clamp(operation.number(0), 0.0, 7.0));
                return;
            case code("Tj"):
            case code("TJ"):
            case code("'"):
            case code("\""): return show_text(operation.name == "\"");
            case code("sh"):
                note_shading(use("/Shading", operation.resource_name(0)));
                return paint_with(state_.fill, COLOUR);
            case code("BI"): return draw_inline(operation);
            case code("Do"): return draw_object(use("/XObject", operation.resource_name(0)));
            case code("BDC"):
            case code("BMC"): return begin_marked(operation);
            case code("EMC"): marked_ -= marked_ > 0 ? 1 : 0; return;
            case code("DP"): use("/Properties", operation.resource_name(0)); return;
            default: return;
        }
    }

    // Resources

    /// Null if there is none, which Ghostscript will report.
    Object use(const std::string& kind, const std::string& name) {
        if (!name.starts_with('/')) return Object::newNull();
        std::map<std::string, Object>& used = content_.resources[kind];
        if (const auto known = used.find(name); known != used.end()) return known->second;
        for (const Pass* pass = this; pass != nullptr; pass = pass->caller_) {
            Object found = key(key(pass->resources_, kind), name);
            if (found.isNull()) {
                pass->borrowed = true;
                continue;
            }
            if (kind != "/XObject" && may_part_) identify(found.unparse());
            return used[name] = found;
        }
        return Object::newNull();
    }

    std::shared_ptr<const Content> include(const Object& stream, const Matrix& matrix, bool composited) {
        Object own = key(stream, "/Resources");
        std::shared_ptr<const Content> called =
            scanner_.scan_stream(stream, own.isDictionary() ? own : Object::newNull(), *this);
        marks_.add(called->marks, matrix);
        marks_.streams.emplace(id_of(stream), called);
        if (!composited) return called;
        marks_.composited.insert(id_of(stream));
        marks_.composited.insert(called->marks.forms.begin(), called->marks.forms.end());
        return called;
    }

    Space note_space(const Object& space) {
        Space described = describe_space(space);
        marks_.spots.insert(described.spots.begin(), described.spots.end());
        // A spot colour that is only named still gets a plane.
        for (Content::Parting& parting : content_.partings)
            parting.effect = described.spots.empty() ? parting.effect : Effect::mixes;
        return described;
    }

    void note_shading(const Object& shading) {
        const Space space = note_space(key(shading, "/ColorSpace"));
        marks_.managed |= space.managed;
        marks_.shadings = true;
        if (space.registration) raise(Effect::mixes);
    }

    Object named_space(const std::string& name) {
        Object found =
            name.starts_with("/Device") || name == "/Pattern" ? Object::newNull() : use("/ColorSpace", name);
        return found.isNull() && name.starts_with('/') ? Object::newName(name) : found;
    }

    // State

    // Other readers pass over an operation that is out of place, where Ghostscript would stop.
    void drop_unless(bool in_place) {
        if (!in_place) content_.text.resize(begun_);
    }

    void extend_path() {
        path_.reset();
        drop_unless(subpaths_ > 0);
    }

    void set_dash(const Operation& operation) {
        bool dashed = false;
        for (std::size_t back = 1; back < operation.operands.size(); ++back)
            dashed |= operation.number(back) != 0;
        drop_unless(dashed);
        if (!dashed) content_.text += " [] 0 d";
    }

    void restore() {
        if (saved_.empty()) return drop_unless(false);
        state_ = std::move(saved_.back());
        saved_.pop_back();
    }

    void set_parameters(const Object& parameters) {
        state_.set_parameters(parameters, marks_);
        if (Object group = key(key(parameters, "/SMask"), "/G"); group.isStream()) {
            include(group, state_.matrix, true);
            marks_.masks.insert(id_of(group));
        }
        if (Object font = item(key(parameters, "/Font"), 0); !font.isNull()) set_font(font);
    }

    void set_font(const Object& font) {
        state_.glyphs.reset();
        if (!Object(font).isNull() && (fonts_.insert(id_of(font)).second || id_of(font) == 0)) {
            const Font described = describe_font(font);
            marks_.fonts.emplace(described.name(), described);
        }
        Object procedures = key(font, "/CharProcs");
        if (!procedures.isDictionary()) return;
        std::shared_ptr<const Content>& glyphs = type3_[id_of(font)];
        if (!glyphs || id_of(font) == 0) {
            glyphs = Pass(scanner_, key(font, "/Resources"), this).read_glyphs(procedures);
            marks_.add(glyphs->marks, {{0, 0, 0, 0, 0, 0}});
            marks_.own_transfer |= glyphs->marks.transparency;
        }
        state_.glyphs = glyphs;
    }

    void begin_marked(const Operation& operation) {
        ++marked_;
        if (operation.name == "BDC" && operation.operand(0).starts_with('/') &&
            use("/Properties", operation.resource_name(0)).isNull()) {
            drop_unless(false);
            content_.text += " /Span BMC";
        }
        optional_ |= !operation.operands.empty() && operation.operands[0] == "/OC";
    }

    // Colour

    Colour& colour_of(const Operation& operation) {
        return std::islower(operation.name[0]) != 0 ? state_.fill : state_.stroke;
    }

    void enter_space(Colour& colour, const Space& space) {
        colour.family = space.family;
        colour.device = !space.managed && !(space.family == Family::cmyk &&
                                            content_.resources["/ColorSpace"].contains("/DefaultCMYK"));
        colour.spot = !space.spots.empty() || space.registration;
        colour.inherited = false;
    }

    /// Replaces the operation if grey is to stand in for the colour that it sets.
    bool stand_in(Colour& colour, const Operation& operation) {
        colour.stands_in = false;
        if (colour.depth == GREY) round_grey(colour, operation);
        const bool converted =
            colour.family == Family::rgb || (colour.family == Family::cmyk && !colour.device);
        if (!converted || colour.depth != BLACK) {
            marks_.managed |= !colour.device;
            return false;
        }
        content_.text.resize(begun_);
        const bool fills = &colour == &state_.fill;
        if (colour.family == Family::cmyk) {
            content_.text += fmt::format(" 0 0 0 {:d} {}", colour.black, fills ? 'k' : 'K');
        } else {
            content_.text += fmt::format(" {:d} {}", colour.white, fills ? 'g' : 'G');
        }
        marks_.black_from_rgb |= colour.black;
        return colour.stands_in = true;
    }

    // Devices for grey and for CMYK round a half in opposite ways.
    void round_grey(const Colour& colour, const Operation& operation) {
        content_.text.resize(begun_);
        content_.text += fmt::format(" {}{:.6f} {}", colour.family == Family::cmyk ? "0 0 0 " : "",
                                     std::round(operation.number(0) * 255) / 255, operation.name);
    }

    static std::size_t components(Family family) {
        return family == Family::cmyk ? 4 : family == Family::rgb ? 3 : 1;
    }

    void set_device_colour(const Operation& operation, Family family) {
        Colour& colour = colour_of(operation);
        enter_space(colour, {.family = family, .managed = family == Family::rgb});
        colour.set(numbers<4>(operation, components(family)));
        if (operation.operands.size() < components(family)) return;  // Ghostscript is to see the fault.
        if (stand_in(colour, operation) || !colour.device)
            colour.space = fmt::format(" /Device{} {} ", family == Family::rgb ? "RGB" : "CMYK",
                                       &colour == &state_.fill ? "cs" : "CS");
    }

    void set_space(const Operation& operation) {
        Colour& colour = colour_of(operation);
        enter_space(colour, note_space(named_space(operation.resource_name(0))));
        colour.set({colour.family == Family::black_plate ? 1.0 : 0.0, 0, 0, 1});
        colour.space = fmt::format(" {} {} ", operation.operand(0), operation.name);
        stand_in(colour, operation);
    }

    void set_colour(const Operation& operation) {
        Colour& colour = colour_of(operation);
        const bool stood_in = colour.stands_in;
        content_.inherits_space |= colour.inherited;
        colour.set(numbers<4>(operation, components(colour.family)));
        if (operation.operand(0).starts_with('/'))
            return set_pattern(colour, use("/Pattern", operation.resource_name(0)));
        if (!stand_in(colour, operation) && stood_in) content_.text.insert(begun_, colour.space);
    }

    void set_pattern(Colour& colour, Object pattern) {
        colour.depth = COLOUR;
        colour.effect = Effect::mixes;
        marks_.own_transfer = true;
        if (pattern.isStream()) {
            include(pattern, Matrix::of(numbers_of(key(pattern, "/Matrix"))), true);
        } else {
            note_shading(key(pattern, "/Shading"));
            GraphicsState().set_parameters(key(pattern, "/ExtGState"), marks_);
        }
    }

    // Painting

    void raise(Effect effect) {
        marks_.effect = std::max(marks_.effect, effect);
        for (Content::Parting& parting : content_.partings) parting.effect = std::max(parting.effect, effect);
    }

    void paint(Depth depth, Effect effect, bool white, Blackness blackness = Blackness::other) {
        if (effect != Effect::hides) depth = COLOUR;
        marks_.depth = std::max(marks_.depth, depth);
        raise(effect);
        if (!white || effect != Effect::hides || marks_.inked > 0) ++marks_.inked;
        marks_.photo.reset();
        for (Content::Parting& parting : content_.partings) {
            parting.cut.set_overlay_depth(std::max(parting.cut.overlay_depth(), depth));
            parting.cut.set_overprints_black(parting.effect == Effect::overprints_black);
            parting.paints.insert(blackness);
            parting.cut.set_only_black(parting.paints.size() == 1 && blackness != Blackness::other);
        }
        if (may_part_ && (content_.paints.empty() || content_.paints.back().first != begun_))
            content_.paints.push_back({begun_, content_.text.size(), subpaths_ > 0});
    }

    void paint_with(const Colour& colour) {
        marks_.overprint |= colour.overprints;
        paint(colour.depth, state_.effect_of(colour), colour.white, state_.blackness_of(colour));
    }

    /// For what has colours of its own.
    void paint_with(const Colour& colour, Depth depth, Effect effect = Effect::hides) {
        marks_.overprint |= colour.overprints;
        paint(depth,
              colour.overprints || state_.translucent(colour) || state_.transfers ? Effect::mixes : effect,
              false);
    }

    void add_rectangle(const std::array<double, 4>& r) {
        path_.reset();
        if (++subpaths_ == 1 && state_.matrix.keeps_axes())
            path_ = state_.matrix.apply(Rectangle::between(r[0], r[1], r[0] + r[2], r[1] + r[3]));
    }

    void end_path(bool fills, bool strokes) {
        if (fills) paint_with(state_.fill);
        if (strokes) paint_with(state_.stroke);
        if (clips_)
            state_.clip = state_.clip && path_ ? std::optional(state_.clip->within(*path_)) : std::nullopt;
        path_.reset();
        subpaths_ = 0;
        clips_ = false;
    }

    void show_text(bool sets_spacing) {
        const int mode = state_.text_mode;
        // Such an operation changes the state, so an overlay cannot do without it.
        may_part_ &= mode < 4 && !sets_spacing;
        if (mode >= 4) state_.clip.reset();
        if (state_.glyphs && state_.glyphs->inherits_space)
            hand_down_space(state_.fill), hand_down_space(state_.stroke);
        if (mode % 2 == 0 || state_.glyphs) paint_with(state_.fill);
        if (mode % 4 == 1 || mode % 4 == 2) paint_with(state_.stroke);
        if (state_.glyphs) paint_with(state_.fill, state_.glyphs->marks.depth, state_.glyphs->marks.effect);
    }

    void draw_picture(Picture picture, const Space& space, bool translucent) {
        picture.set_uses(1);
        marks_.add(picture, state_.matrix);
        marks_.transparency |= translucent;
        if (picture.space() == "mask") return paint_with(state_.fill);
        marks_.managed |= space.managed && !space.two_tone;
        // Ghostscript scales images in another way for a device of one bit.
        paint_with(state_.fill, space.family == Family::grey ? GREY : COLOUR,
                   translucent || space.registration || !space.spots.empty() ? Effect::mixes : Effect::hides);
    }

    void draw_inline(const Operation& operation) {
        Picture picture;
        Space space;
        for (std::size_t back = 0; back < operation.operands.size(); ++back) {
            const std::string_view name = operation.operand(back + 1);
            const auto count = static_cast<std::uint32_t>(std::clamp(operation.number(back), 0.0, 4e9));
            if (name == "/W" || name == "/Width") picture.set_width(count);
            if (name == "/H" || name == "/Height") picture.set_height(count);
            if (name == "/BPC" || name == "/BitsPerComponent") picture.set_bits(count);
            if ((name == "/IM" || name == "/ImageMask") && operation.operand(back) == "true")
                picture.set_space("mask");
            if ((name == "/I" || name == "/Interpolate") && operation.operand(back) == "true")
                paint(COLOUR, Effect::mixes, false);
            if (name == "/CS" || name == "/ColorSpace")
                space = note_space(named_space(operation.resource_name(back)));
            if (name == "/I" || name == "/Indexed")
                marks_.managed |= note_space(named_space(operation.resource_name(back))).managed;
        }
        if (picture.space().empty()) picture.set_space(space.label);
        // Glyphs of Type 3 fonts are mostly these, and are no pictures to a reader.
        picture.space() == "mask" ? paint_with(state_.fill) : draw_picture(picture, space, false);
    }

    void draw_object(Object object) {
        if (!object.isStream()) io::fail("the file is damaged: an image or form is missing");
        const bool first = marks_.inked == 0;
        std::optional<Photo> photo;
        Matrix matrix = state_.matrix;
        std::optional<Rectangle> clip = state_.clip;
        if (name_of(key(object, "/Subtype")) == "/Image") {
            // The edges of such a mask are grey.
            if (is_true(key(object, "/ImageMask")) && is_true(key(object, "/Interpolate")))
                paint(COLOUR, Effect::mixes, false);
            draw_picture(describe_picture(object), note_space(key(object, "/ColorSpace")),
                         !key(object, "/SMask").isNull() || number_of(key(object, "/SMaskInData"), 0) > 0);
            const auto& spaces = content_.resources["/ColorSpace"];
            if (first && !spaces.contains("/DefaultRGB") && !spaces.contains("/DefaultCMYK"))
                photo = as_photo(object);
        } else {
            matrix = Matrix::of(numbers_of(key(object, "/Matrix"))).then(matrix);
            photo = draw_form(object, matrix);
            if (clip) clip = clip->within(matrix.apply(Rectangle::of(numbers_of(key(object, "/BBox")))));
        }
        optional_ |= !key(object, "/OC").isNull();
        if (first && photo && clip && matrix.keeps_axes() && marks_.effect == Effect::hides &&
            !state_.own_intent && !optional_) {
            assign(photo->mutable_clip(), clip->within(matrix.apply(Rectangle::of(photo->clip()))).sides);
            assign(photo->mutable_matrix(), Matrix::of(photo->matrix()).then(matrix).m);
            marks_.photo = photo;
        }
        may_part_ &= !in_text_;
        if (may_part_) part_after(object);
    }

    void hand_down_space(Colour& colour) {
        content_.inherits_space |= colour.inherited;
        colour.depth = COLOUR;
        if (!std::exchange(colour.stands_in, false)) return;
        content_.text.insert(begun_, colour.space);
        begun_ += colour.space.size();
    }

    std::optional<Photo> draw_form(const Object& form, const Matrix& matrix) {
        const bool translucent = state_.translucent(state_.fill) || state_.translucent(state_.stroke);
        const bool knocks_out = is_true(key(key(form, "/Group"), "/K"));
        const std::shared_ptr<const Content> called = include(form, matrix, translucent || knocks_out);
        const Marks& drawn = called->marks;
        marks_.forms.insert(id_of(form));
        marks_.transparency |= knocks_out;
        for (Colour* inherited : {&state_.fill, &state_.stroke}) {
            if (called->inherits_space) hand_down_space(*inherited);
            const Effect effect = inherited->spot || knocks_out || drawn.transparency
                                      ? Effect::mixes
                                      : std::max(drawn.effect, inherited->effect);
            paint_with(*inherited, std::max(drawn.depth, inherited->depth), effect);
        }
        if (state_.glyphs) paint(state_.glyphs->marks.depth, state_.glyphs->marks.effect, false);
        return drawn.photo;
    }

    // Backdrops

    void identify(std::string_view bytes) { identity_.append(bytes); }

    // The object's name is left out of the identity, since each page may have its own.
    void part_after(Object object) {
        identify(std::string_view(content_.text).substr(identified_, begun_ - identified_));
        identify(object.unparse());
        if (scanner_.of_page_.contains(id_of(object))) identify(resources_.unparse());
        identified_ = content_.text.size();
        const std::uint64_t hash =
            io::checksum({reinterpret_cast<const std::uint8_t*>(identity_.data()), identity_.size()});
        identity_ = std::to_string(hash);

        Content::Parting& parting =
            content_.partings.emplace_back(Content::Parting{{}, content_.text.size(), {}});
        for (std::size_t i = 0; i < marked_ + saved_.size(); ++i)
            parting.closing += i < marked_ ? " EMC" : " Q";
        parting.cut.set_paints(content_.paints.size());
        parting.cut.set_identity(hash);
        parting.cut.set_backdrop_depth(marks_.depth);
        parting.cut.set_backdrop_weight(weight_of(marks_, area_));
        if (marks_.photo) *parting.cut.mutable_photo() = *marks_.photo;
        may_part_ = content_.partings.size() < kMaxPartings;
    }

    Scanner& scanner_;
    Object resources_;
    const Pass* caller_;
    double area_;
    int nesting_ = 0;
    Content content_;
    Marks& marks_ = content_.marks;
    std::size_t begun_ = 0;  // Where the operation at hand starts in the content's text.
    GraphicsState state_;
    std::vector<GraphicsState> saved_;
    std::optional<Rectangle> path_;  // If it is one rectangle.
    std::size_t subpaths_ = 0;
    bool clips_ = false;
    bool in_text_ = false;
    std::size_t marked_ = 0;
    bool optional_ = false;
    std::set<std::uint64_t> fonts_;
    Kept type3_;
    bool may_part_;
    std::string identity_;
    std::size_t identified_ = 0;
};

Content Scanner::scan_page(const Object& page, const Object& resources,
                           const std::vector<Object>& annotations, double area) {
    of_page_.clear();
    Pass pass(*this, resources, nullptr, area);
    std::string text;
    for (const Object& part : items(key(page, "/Contents"))) text += decoded(part) + '\n';
    pass.read(text);
    for (const Object& annotation : annotations) pass.annotate(annotation);
    return pass.take();
}

std::shared_ptr<const Content> Scanner::scan_stream(const Object& stream, const Object& resources,
                                                    const Pass& caller) {
    const std::uint64_t id = id_of(stream);
    if (kept_.contains(id)) return kept_.at(id);
    if (of_page_.contains(id)) {
        Pass again(*this, resources, &caller);
        if (!again.finds(*of_page_.at(id)))
            io::fail("a form without resources of its own is drawn with two different sets");
        caller.borrowed = true;
        return of_page_.at(id);
    }
    Pass pass(*this, resources, &caller);
    pass.read(decoded(stream));
    auto content = std::make_shared<Content>(pass.take());
    caller.borrowed |= pass.borrowed;
    kept_bytes_ += content->text.size();
    return (pass.borrowed ? of_page_ : kept_)[id] = content;
}

}  // namespace pressfeed::rip::interpreter
