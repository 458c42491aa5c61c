#include "rip/interpreter/postscript.h"

#include <fstream>
#include <optional>
#include <sstream>

#include "io/error.h"
#include "rip/document/channel.h"
#include "rip/document/geometry.h"
#include "rip/interpreter/ghostscript.h"
#include "rip/interpreter/mapped_file.h"

namespace pressfeed::rip::interpreter {
namespace {

constexpr std::size_t kHeaderBytes = 64 << 10;

/// A program, and what its structuring comments say.
struct Program {
    std::string_view text;

    /// What follows such a comment in the header or, if that defers it, in the trailer.
    [[nodiscard]] std::istringstream find(std::string_view name) const {
        std::size_t at = text.substr(0, std::min(text.find("%%EndComments"), kHeaderBytes)).find(name);
        if (at != std::string_view::npos &&
            text.substr(at + name.size(), 10).find("(atend)") != std::string_view::npos)
            at = text.rfind(name);
        return std::istringstream(
            at == std::string_view::npos ? "" : std::string(text.substr(at + name.size(), 200)));
    }

    [[nodiscard]] std::optional<document::Rectangle> bounding_box() const {
        for (const char* name : {"%%HiResBoundingBox:", "%%BoundingBox:"}) {
            document::Rectangle box;
            auto& [x0, y0, x1, y1] = box.sides;
            if (find(name) >> x0 >> y0 >> x1 >> y1 && box.area() > 0) return box;
        }
        return std::nullopt;
    }
};

/// Without the preview that some EPS files have around it.
Program program_in(std::string_view file) {
    if (!file.starts_with("\xc5\xd0\xd3\xc6")) return {file};
    std::array<std::uint32_t, 3> header{};
    file.copy(reinterpret_cast<char*>(header.data()), sizeof header);
    if (std::uint64_t{le32toh(header[1])} + le32toh(header[2]) > file.size())
        io::fail("the file is truncated");
    return {file.substr(le32toh(header[1]), le32toh(header[2]))};
}

/// For a program that does not ask for a size itself.
document::Rectangle default_page(const Program& program) {
    std::string medium;
    double width = 0;
    double height = 0;
    if (program.find("%%DocumentMedia:") >> medium >> width >> height && width > 0 && height > 0)
        return {{0, 0, width, height}};
    const auto [x0, y0, x1, y1] = program.bounding_box().value_or(document::kUnitSquare).sides;
    if (x1 <= 596 && y1 > 792 && y1 <= 842) return {{0, 0, 595, 842}};
    return {{0, 0, std::max(x1, 612.0), std::max(y1, 792.0)}};
}

}  // namespace

document::Reply convert_postscript(const io::Descriptor& file, const std::string& scratch) {
    const MappedFile mapped(file);
    const Program program = program_in(mapped.text());
    // Ghostscript needs a name for the file, and the sandbox has none for the original.
    const std::string input = scratch + "/input";
    if (!(std::ofstream(input, std::ios::binary) << program.text << std::flush))
        io::fail_system("cannot copy it into the scratch folder");
    // Ghostscript's own EPSCrop fails on a box that is given in the trailer.
    const bool encapsulated =
        program.text.substr(0, 40).find(" EPSF") != std::string_view::npos && program.bounding_box();
    const document::Rectangle page = encapsulated ? *program.bounding_box() : default_page(program);
    std::vector<std::string> options{"-sDEVICE=pdfwrite",
                                     fmt::format("-sOutputFile={}/{}", scratch, document::kResultFile),
                                     fmt::format("-dDEVICEWIDTHPOINTS={:f}", page.length(0)),
                                     fmt::format("-dDEVICEHEIGHTPOINTS={:f}", page.length(1))};
    if (encapsulated) options.emplace_back("-dFIXEDMEDIA");
    for (const char* option :
         {"NOEPS", "AutoRotatePages=/None", "ColorConversionStrategy=/LeaveColorUnchanged",
          "PreserveOverprintSettings", "TransferFunctionInfo=/Apply", "ParseDSCComments=false",
          "CompressPages=false", "AutoFilterColorImages=false", "AutoFilterGrayImages=false",
          "EncodeColorImages=false", "EncodeGrayImages=false", "MaxInlineImageSize=0"})
        options.push_back(fmt::format("-d{}", option));
    Ghostscript ghostscript(options, scratch);
    if (encapsulated)
        ghostscript.run(fmt::format("<< /Install {{{:f} {:f} translate}} >> setpagedevice", -page.sides[0],
                                    -page.sides[1]));
    ghostscript.run_file(input);
    if (encapsulated)
        ghostscript.run("systemdict begin currentpagedevice /PageCount get 0 eq {showpage} if end");
    ghostscript.run("systemdict begin (\\nPages: ) print currentpagedevice /PageCount get = flush end");
    std::remove(input.c_str());

    document::Reply reply;
    for (const std::string& line : ghostscript.take_messages()) {
        if (line.starts_with("Pages: ")) reply.set_page_count(std::atoi(line.c_str() + 7));
        std::istringstream words(line);
        std::array<std::string, 5> word;
        for (std::string& one : word) words >> one;
        if (word[0] == "Substituting" && word[1] == "font")
            reply.add_warnings(fmt::format("the font '{}' is not embedded, so {} stands in for it",
                                           word[4].substr(0, word[4].size() - 1), word[2]));
        if (word[0] == "Loading" && word[2] == "font")
            reply.add_warnings(fmt::format("a font is not embedded, so Ghostscript's {} is used", word[1]));
    }
    std::uint32_t stated = 0;
    program.find("%%Pages:") >> stated;
    if (reply.page_count() == 0) io::fail("it has no pages: it is truncated, or never calls showpage");
    if (reply.page_count() < stated && !encapsulated)
        io::fail("the file is truncated: it has {} of its {} pages", reply.page_count(), stated);
    const auto has = [&](const char* text) { return program.text.rfind(text) != std::string_view::npos; };
    if (!program.text.starts_with("%!PS-Adobe-") || has("%%EOF") || has("%%Trailer")) return reply;
    if (has("(atend)") || (has("%%BeginData") && !has("%%EndData")) ||
        (has("%%BeginBinary") && !has("%%EndBinary")))
        io::fail("the file is truncated: its comments promise more");
    reply.add_warnings("it has no %%EOF comment, so it may be truncated");
    return reply;
}

}  // namespace pressfeed::rip::interpreter
