#include "tests/support/pdf.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/error.h"
#include "tests/support/render.h"

namespace pressfeed::test {

std::string Pdf::object(const std::string& text) {
    objects_.push_back(text);
    return fmt::format("{} 0 R", objects_.size());
}

std::string Pdf::stream(const std::string& entries, const std::string& data) {
    return object(fmt::format("<<{}/Length {}>>stream\n{}\nendstream", entries, data.size(), data));
}

std::string Pdf::image(const Picture& picture, const std::string& entries) {
    const char* space = std::array{"", "Gray", "", "RGB", "CMYK"}.at(picture.channels);
    return stream(fmt::format("/Subtype/Image/Width {}/Height {}/BitsPerComponent 8/ColorSpace/Device{}{}",
                              picture.size.width, picture.size.height, space, entries),
                  {picture.pixels.begin(), picture.pixels.end()});
}

std::string Pdf::form(const std::string& content, const std::string& resources, const std::string& entries) {
    return stream(
        fmt::format("/Type/XObject/Subtype/Form/BBox[0 0 999 999]/Resources<<{}>>{}", resources, entries),
        content);
}

Pdf& Pdf::page(const std::string& content, const std::string& resources, const std::string& entries) {
    const char* font = resources.find("/Font") == std::string::npos
                           ? "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
                           : "";
    pages_.push_back(object(fmt::format("<</Type/Page/Parent 2 0 R/Contents {}/Resources<<{}{}>>{}>>",
                                        stream("", content), font, resources, entries)));
    return *this;
}

std::string Pdf::text() const {
    Names all = objects_;
    all[0] = fmt::format("<</Type/Catalog/Pages 2 0 R{}>>", catalogue);
    all[1] = fmt::format("<</Type/Pages/MediaBox[0 0 72 72]/Count {}/Kids[{}]>>", pages_.size(),
                         fmt::join(pages_, " "));
    std::string file = "%PDF-1.7\n";
    std::string table = fmt::format("xref\n0 {}\n0000000000 65535 f \n", all.size() + 1);
    for (std::size_t i = 0; i < all.size(); ++i) {
        table += fmt::format("{:010} 00000 n \n", file.size());
        file += fmt::format("{} 0 obj\n{}\nendobj\n", i + 1, all[i]);
    }
    return fmt::format("{}{}trailer\n<</Size {}/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file, table,
                       all.size() + 1, file.size());
}

std::string spot(const std::string& name, const std::string& cmyk) {
    return fmt::format("[/Separation/{}/DeviceCMYK<</FunctionType 2/Domain[0 1]/N 1/C0[0 0 0 0]/C1[{}]>>]",
                       name, cmyk);
}

Print::Print(const Pdf& pdf, const Names& options) : Print(pdf.write(Folder() / "a.pdf"), options) {}

Print::Print(const std::string& path, const Names& options) {
    const Folder folder;
    Names words{path, "-o", folder / ""};
    for (const Names& preset : {Names{"--dpi", "72"}, Names{"--bits", "8"}, Names{"--ink-limit", "1600"}}) {
        if (std::ranges::count(options, preset[0]) == 0) words = words + preset;
    }
    result = print(words + options);
    if (result.status != 0) io::fail("{}", result.err);
    for (std::size_t ink = 0; result.has(fmt::format("/pages/0/inks/{}", ink)); ++ink)
        planes.push_back(read_plane(result.text(fmt::format("/pages/0/inks/{}/file", ink))));
}

Amounts Print::at(std::size_t x, std::size_t y) const {
    Amounts amounts;
    for (const Plane& plane : planes) amounts.push_back(plane.packed.at(y * plane.size.width + x));
    return amounts;
}

std::array<std::uint32_t, 4> Print::inked() const {
    const rip::Size size = planes[0].size;
    std::array<std::uint32_t, 4> box{size.width, size.height, 0, 0};
    for (const Plane& plane : planes) {
        for (std::uint32_t i = 0; i < plane.packed.size(); ++i) {
            const std::uint32_t x = i % size.width;
            const std::uint32_t y = i / size.width;
            if (plane.packed[i] != 0)
                box = {std::min(box[0], x), std::min(box[1], y), std::max(box[2], x + 1),
                       std::max(box[3], y + 1)};
        }
    }
    return box;
}

std::map<std::string, double> differences_from_tiffsep(const std::string& path) {
    const Folder folder;
    if (run({"gs", "-q", "-sDEVICE=tiffsep", "-r72", "-dUseCropBox", "-sDEFAULTPAPERSIZE=letter", "-o",
             folder / "%d.tif", path})
            .status != 0)
        io::fail("gs failed on {}", path);
    std::map<std::string, std::pair<int, std::string>> plates;
    std::set<std::string> spots;
    for (const std::string& name : list_folder(folder / "")) {
        const std::size_t open = name.find('(');
        if (open == std::string::npos) continue;
        const std::string ink = name.substr(open + 1, name.rfind(')') - open - 1);
        plates[name] = {std::stoi(name), ink};
        if (std::ranges::count(rip::kProcessNames, ink) == 0) spots.insert(ink);
    }
    const Names inks =
        Names(rip::kProcessNames.begin(), rip::kProcessNames.end()) + Names(spots.begin(), spots.end());
    const std::string printer =
        write_text(folder / "p.toml", fmt::format("version = 1\ninks = ['{}']\n", fmt::join(inks, "', '")));
    const Result result = print({path, "--printer", printer, "--dpi", "72", "--bits", "8", "--ink-limit",
                                 "1600", "-o", folder / "out"});
    if (result.status != 0) io::fail("{}", result.err);
    std::map<std::string, double> differences;
    for (const auto& [name, plate] : plates) {
        ByteVector theirs = read_plane(folder / name).packed;
        for (std::uint8_t& sample : theirs) sample = 255 - sample;
        const std::string ours = result.text(fmt::format(
            "/pages/{}/inks/{}/file", plate.first - 1, std::ranges::find(inks, plate.second) - inks.begin()));
        differences[name] = mean_difference(read_plane(ours).packed, theirs);
    }
    if (differences.size() < 4) io::fail("tiffsep made no plates of {}", path);
    return differences;
}

}  // namespace pressfeed::test
