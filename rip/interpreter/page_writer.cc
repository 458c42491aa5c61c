#include "rip/interpreter/page_writer.h"

#include <fmt/format.h>

#include <fstream>
#include <span>

#include "io/error.h"
#include "rip/interpreter/lexer.h"
#include "rip/interpreter/photo.h"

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

// QPDFWriter would need the changed objects in a QPDF of their own, and making an object in one parses all
// the others first.
class PageWriter {
public:
    PageWriter(const ScannedPage& page, const Drawing& drawing, const std::string& path)
        : page_(page), marks_(page.content.marks), drawing_(drawing), out_(path, std::ios::binary) {}

    std::vector<Object> write(const Object& catalogue) {
        const bool whole = drawing_.layer() == Drawing::WHOLE;
        const bool overlay = drawing_.layer() == Drawing::OVERLAY;
        Entries resources = resources_of(page_.content);
        std::string content =
            drawing_.layer() == Drawing::SWATCHES ? swatches(resources) : layer(overlay, resources);
        name_all_planes(resources);
        Entries page{{"/Resources", Object::newDictionary(resources)}};
        // Ghostscript composites a page with transparency on white, whatever the device holds.
        if (drawing_.on_ink() && !overlay) {
            const Rectangle box = Rectangle::of(drawing_.box());
            content.insert(
                0, fmt::format("q 1 1 1 1 k {:f} {:f} {:f} {:f} re f Q ", box.sides[0] - box.length(0),
                               box.sides[1] - box.length(1), 3 * box.length(0), 3 * box.length(1)));
        }
        if (marks_.blends_by_space && !drawing_.on_ink() && (whole || drawing_.layer() == Drawing::BACKDROP))
            page["/Group"] = key(page_.dictionary, "/Group");
        if (whole && !page_.annotations.empty()) page["/Annots"] = Object::newArray(page_.annotations);
        Entries root{{"/OCProperties", key(catalogue, "/OCProperties")}};
        if (page.contains("/Annots"))
            root["/AcroForm"] = Object::newDictionary(
                without(entries_of(key(catalogue, "/AcroForm")), {"/Fields", "/XFA", "/CO"}));

        out_ << "%PDF-1.7\n";
        add(fmt::format("<</Type/Catalog/Pages 2 0 R{}>>", text_of(root)));
        add("<</Type/Pages/Count 1/Kids[3 0 R]>>");
        add(fmt::format("<</Type/Page/Parent 2 0 R/Contents 4 0 R/MediaBox[{:f}]{}>>",
                        fmt::join(drawing_.box(), " "), text_of(page)));
        add({}, content);
        for (std::size_t next = 0; next < waiting_.size(); ++next) add_object(Object(waiting_[next]));
        const std::streamoff table = out_.tellp();
        out_ << fmt::format(
            "xref\n0 {0}\n0000000000 65535 f \n{1}trailer\n<</Size {0}/Root 1 0 R>>\nstartxref\n{2}\n%%EOF\n",
            written_ + 1, offsets_, table);
        if (!out_.flush()) io::fail_system("cannot write the page in the scratch folder");
        std::erase_if(waiting_, [](const Object& object) { return !is_jpeg(object); });
        return waiting_;
    }

private:
    static constexpr std::size_t kOwnObjects = 4;

    static Entries resources_of(const Content& content) {
        Entries kinds;
        for (const auto& [kind, used] : content.resources) {
            if (!used.empty()) kinds[kind] = Object::newDictionary(used);
        }
        return kinds;
    }

    std::string layer(bool overlay, Entries& resources) const {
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
        for (const char* name : std::span(kPlaneNames).first(spot_planes(page_, drawing_)))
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

    void add(const std::string& text, std::optional<std::string_view> data = std::nullopt) {
        offsets_ += fmt::format("{:010} 00000 n \n", static_cast<std::streamoff>(out_.tellp()));
        out_ << ++written_ << " 0 obj\n";
        if (data)
            out_ << "<<" << text << "/Length " << data->size() << ">>stream\n" << *data << "\nendstream";
        out_ << (data ? "" : text) << "\nendobj\n";
    }

    void add_object(Object object) {
        if (!object.isStream()) return add(direct_text_of(object));
        Entries entries = without(entries_of(object),
                                  {"/Length", "/Metadata", "/PieceInfo", "/Alternates", "/OPI", "/Ref"});
        const auto scanned = marks_.streams.find(id_of(object));
        if (scanned == marks_.streams.end()) {
            const std::shared_ptr<Buffer> data = stored(object);
            return add(text_of(entries),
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
        add(text_of(entries), scanned->second->text);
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
        const auto [known, first] = numbers_.try_emplace(id_of(object), kOwnObjects + 1 + waiting_.size());
        if (first) waiting_.push_back(object);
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

    const ScannedPage& page_;
    const Marks& marks_;
    const Drawing& drawing_;
    std::ofstream out_;
    std::map<std::uint64_t, std::size_t> numbers_;
    std::vector<Object> waiting_;
    std::size_t written_ = 0;
    std::string offsets_;
};

}  // namespace

int spot_planes(const ScannedPage& page, const Drawing& drawing) {
    if (drawing.layer() == Drawing::SWATCHES || drawing.spots().empty()) return 0;
    return drawing.spots_size() + (std::ssize(page.content.marks.spots) > drawing.spots_size() ? 1 : 0);
}

std::vector<Object> write_page(const ScannedPage& page, const Object& catalogue, const Drawing& drawing,
                               const std::string& path) {
    std::remove(path.c_str());  // ext4 would write a file that is truncated to the disk at once.
    return PageWriter(page, drawing, path).write(catalogue);
}

}  // namespace pressfeed::rip::interpreter
