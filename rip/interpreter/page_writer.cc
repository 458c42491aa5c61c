#include "rip/interpreter/page_writer.h"

#include <fmt/format.h>

#include <span>

#include "io/error.h"
#include "rip/interpreter/lexer.h"

namespace pressfeed::rip::interpreter {
namespace {

using Entries = std::map<std::string, Object>;

Entries entries_of(Object object) {
    if (object.isStream()) object = object.getDict();
    return object.isDictionary() ? object.getDictAsMap() : Entries();
}

Entries without(Entries entries, std::initializer_list<const char*> names) {
    for (const char* name : names) entries.erase(name);
    return entries;
}

int spot_planes(const Marks& marks, const Drawing& drawing) {
    if (drawing.layer() == Drawing::SWATCHES || drawing.spots().empty()) return 0;
    return drawing.spots_size() + (std::ssize(marks.spots) > drawing.spots_size() ? 1 : 0);
}

/// Copies objects, changed as one drawing needs them.
class PageWriter {
public:
    PageWriter(Booklet& booklet, const ScannedPage& page, const Drawing& drawing)
        : booklet_(booklet), page_(page), marks_(page.content.marks), drawing_(drawing) {}

    Booklet::Page write(std::size_t number, std::size_t tree) {
        const Drawing::Layer layer = drawing_.layer();
        const bool overlay = layer == Drawing::OVERLAY;
        Entries resources = resources_of(page_.content);
        std::string content =
            layer == Drawing::SWATCHES ? swatches(resources) : content_of_layer(overlay, resources);
        name_all_planes(resources);
        Entries page{{"/Resources", Object::newDictionary(resources)}};
        // Ghostscript composites a page with transparency on white, whatever the device holds.
        if (drawing_.on_ink() && !overlay) {
            const Rectangle box = Rectangle::of(drawing_.box());
            content.insert(
                0, fmt::format("q 1 1 1 1 k {:f} {:f} {:f} {:f} re f Q ", box.sides[0] - box.length(0),
                               box.sides[1] - box.length(1), 3 * box.length(0), 3 * box.length(1)));
        }
        if (marks_.blends_by_space && !drawing_.on_ink() && layer <= Drawing::BACKDROP)
            page["/Group"] = key(page_.dictionary, "/Group");
        if (!page.contains("/Group") && layer == Drawing::WHOLE &&
            is_true(key(key(page_.dictionary, "/Group"), "/K")))
            page["/Group"] =
                Object::newDictionary(without(entries_of(key(page_.dictionary, "/Group")), {"/CS"}));
        if (layer == Drawing::WHOLE && !page_.annotations.empty())
            page["/Annots"] = Object::newArray(page_.annotations);
        const std::size_t contents = booklet_.reserve();
        booklet_.add(contents, {}, content);
        add(number,
            fmt::format("/Type/Page/Parent {} 0 R/Contents {} 0 R/MediaBox[{:f}]", tree, contents,
                        fmt::join(drawing_.box(), " ")),
            page);

        Booklet::Page written{.transparency = marks_.transparency && layer <= Drawing::BACKDROP,
                              .spot_planes = spot_planes(marks_, drawing_),
                              .has_silhouette = !marks_.own_transfer &&
                                                (overlay || (!marks_.transparency && !drawing_.on_ink()))};
        for (const auto& [name, font] : marks_.fonts) {
            if (!font.embedded()) written.missing_fonts.push_back(name);
        }
        for (const auto& [object, copy] : waiting_) {
            if (Object(object).isStream() && !marks_.streams.contains(id_of(object)))
                written.streams.push_back(id_of(object));
        }
        return written;
    }

    /// A dictionary, and all that it refers to.
    void add(std::size_t number, const std::string& start, const Entries& entries) {
        booklet_.add(number, fmt::format("<<{}{}>>", start, text_of(entries)));
        for (std::size_t next = 0; next < waiting_.size(); ++next)
            add_object(waiting_[next].first, waiting_[next].second);
    }

private:
    static Entries resources_of(const Content& content) {
        Entries kinds;
        for (const auto& [kind, used] : content.resources) {
            if (!used.empty()) kinds[kind] = Object::newDictionary(used);
        }
        return kinds;
    }

    std::string content_of_layer(bool overlay, Entries& resources) const {
        const Content& content = page_.content;
        if (drawing_.layer() == Drawing::WHOLE) return content.text;
        const auto parting = std::ranges::find(content.partings, drawing_.paints(),
                                               [](const Content::Parting& one) { return one.cut.paints(); });
        if (parting == content.partings.end()) io::fail("the page is not as it was planned");
        std::string text;
        std::size_t done = 0;
        for (const Content::Paint& paint : std::span(content.paints).first(overlay ? drawing_.paints() : 0)) {
            text.append(content.text, done, paint.first - done).append(paint.path ? " n" : "");
            done = paint.end;
        }
        text += overlay ? content.text.substr(done) : content.text.substr(0, parting->at) + parting->closing;
        keep_objects_in(text, resources);
        // An overlay paints nothing with these, but Ghostscript would composite it on white for their sake.
        Entries states =
            overlay && resources.contains("/ExtGState") ? entries_of(resources["/ExtGState"]) : Entries();
        for (auto& [name, state] : states)
            state = Object::newDictionary(without(entries_of(state), {"/ca", "/CA", "/SMask", "/BM"}));
        if (!states.empty()) resources["/ExtGState"] = Object::newDictionary(states);
        return text;
    }

    static void keep_objects_in(const std::string& text, Entries& resources) {
        Entries drawn;
        Operation operation;
        for (Lexer lexer(text); lexer.next(operation);) {
            if (operation.name == "Do")
                drawn[operation.resource_name(0)] = key(resources.at("/XObject"), operation.resource_name(0));
        }
        resources["/XObject"] = Object::newDictionary(drawn);
    }

    // Ghostscript composites as many planes as the resources name, and crashes unless the device has as many.
    void name_all_planes(Entries& resources) const {
        Entries spaces = resources.contains("/ColorSpace") ? entries_of(resources["/ColorSpace"]) : Entries();
        for (const char* name : std::span(kPlaneNames).first(spot_planes(marks_, drawing_)))
            spaces[fmt::format("{}.unused", name)] = Object::parse(
                fmt::format("[/Separation{}/DeviceGray<</FunctionType 2/Domain[0 1]/N 1>>]", name));
        resources["/ColorSpace"] = Object::newDictionary(spaces);
    }

    std::string swatches(Entries& resources) const {
        Entries spaces;
        std::string text;
        for (const std::string& spot : drawing_.spots()) {
            const Object space = marks_.spots.at(spot);
            text += fmt::format("/S{} cs", spaces.size());
            for (const std::string& name : colourants(space)) text += name == spot ? " 1" : " 0";
            text += fmt::format(" scn {}.25 .25 .5 .5 re f\n", spaces.size());
            spaces.emplace(fmt::format("/S{}", spaces.size()), space);
        }
        resources = {{"/ColorSpace", Object::newDictionary(spaces)}};
        return text;
    }

    void add_object(Object object, std::size_t number) {
        if (!object.isStream()) return booklet_.add(number, direct_text_of(object));
        Entries entries = without(entries_of(object),
                                  {"/Length", "/Metadata", "/PieceInfo", "/Alternates", "/OPI", "/Ref"});
        const auto scanned = marks_.streams.find(id_of(object));
        if (scanned == marks_.streams.end()) {
            const std::shared_ptr<Buffer> data = stored(object);
            return booklet_.add(
                number, text_of(entries),
                std::string_view(reinterpret_cast<const char*>(data->getBuffer()), data->getSize()));
        }
        entries = without(entries, {"/Filter", "/DecodeParms"});
        entries["/Resources"] = Object::newDictionary(resources_of(*scanned->second));
        // Most groups change nothing, and yet have the whole page composited in RGB, black text included.
        if (entries.contains("/Group") && !marks_.blends_by_space && !marks_.masks.contains(id_of(object))) {
            const bool matters = marks_.blends || marks_.composited.contains(id_of(object)) ||
                                 (marks_.overprint && marks_.transparency);
            entries["/Group"] = matters
                                    ? Object::newDictionary(without(entries_of(entries["/Group"]), {"/CS"}))
                                    : Object::newNull();
        }
        booklet_.add(number, text_of(entries), scanned->second->text);
    }

    std::string text_of(const Entries& entries) {
        std::string text;
        for (auto [name, value] : entries) {
            if (!value.isNull())
                text += fmt::format("{} {}", Object::newName(name).unparse(), text_of(value));
        }
        return text;
    }

    std::string text_of(Object object) {
        if (!object.isIndirect()) return direct_text_of(object);
        if (object.isNull() || object.isPageObject() || object.isPagesObject()) return "null";
        const std::string type = name_of(key(object, "/Type"));
        const bool shared = type == "/OCG" || (type == "/Font" && key(object, "/CharProcs").isNull());
        const auto [known, first] = (shared ? booklet_.shared : numbers_).try_emplace(id_of(object), 0);
        if (first) waiting_.emplace_back(object, known->second = booklet_.reserve());
        return fmt::format("{} 0 R", known->second);
    }

    std::string direct_text_of(Object object) {
        if (object.isDictionary()) {
            const bool annotation = !key(object, "/Rect").isNull();
            return fmt::format("<<{}>>",
                               text_of(annotation ? without(object.getDictAsMap(),
                                                            {"/P", "/A", "/AA", "/Dest", "/Popup", "/FS"})
                                                  : without(object.getDictAsMap(), {"/ToUnicode", "/Kids"})));
        }
        if (!object.isArray()) return object.unparseResolved();
        std::vector<Object> parts = object.getArrayAsVector();
        const std::string kind = name_of(item(object, 0));
        // Grey stays on the black ink, whatever its profile.
        if ((kind == "/ICCBased" || kind == "/CalGray") &&
            describe_space(object).family == Space::Family::grey)
            return "/DeviceGray";
        if (kind == "/Indexed" && describe_space(object).two_tone)
            return bytes_of(parts[3])[0] == 0 ? "[/Indexed/DeviceGray 1<00ff>]"
                                              : "[/Indexed/DeviceGray 1<ff00>]";
        if ((kind == "/Separation" || kind == "/DeviceN") && parts.size() >= 4 &&
            drawing_.layer() != Drawing::SWATCHES) {
            std::vector<Object> names;
            for (const std::string& name : colourants(object))
                names.push_back(Object::newName(plane_of(name)));
            parts[1] = kind == "/DeviceN" ? Object::newArray(names) : item(Object::newArray(names), 0);
            parts.resize(4);  // Its attributes name the colourants again.
        }
        std::string text = "[";
        for (const Object& part : parts) text += text_of(part) + ' ';
        return text + ']';
    }

    [[nodiscard]] std::string plane_of(const std::string& colourant) const {
        if (!marks_.spots.contains(colourant)) return '/' + colourant;
        const auto& chosen = drawing_.spots();
        const auto found = std::find(chosen.begin(), chosen.end(), colourant);
        return kPlaneNames.at(found - chosen.begin());
    }

    Booklet& booklet_;
    const ScannedPage& page_;
    const Marks& marks_;
    const Drawing& drawing_;
    std::map<std::uint64_t, std::size_t> numbers_;
    std::vector<std::pair<Object, std::size_t>> waiting_;
};

}  // namespace

Booklet::Page write_page(Booklet& booklet, const ScannedPage& page, const Drawing& drawing,
                         std::size_t number, std::size_t tree) {
    return PageWriter(booklet, page, drawing).write(number, tree);
}

void write_catalogue(Booklet& booklet, const Object& catalogue, std::size_t number, std::size_t tree) {
    Entries entries{{"/OCProperties", key(catalogue, "/OCProperties")}};
    if (key(catalogue, "/AcroForm").isDictionary())
        entries["/AcroForm"] = Object::newDictionary(
            without(entries_of(key(catalogue, "/AcroForm")), {"/Fields", "/XFA", "/CO"}));
    PageWriter(booklet, {}, {}).add(number, fmt::format("/Type/Catalog/Pages {} 0 R", tree), entries);
}

}  // namespace pressfeed::rip::interpreter
