#pragma once
#include <fstream>

#include "rip/interpreter/pdf_file.h"

namespace pressfeed::rip::interpreter {

/// The PDF that Ghostscript is given: a page for each of the next few drawings. They are in one file because
/// reading their fonts takes longer than drawing their text.
///
/// QPDFWriter would need the changed objects in a QPDF of their own, and making an object in one parses all
/// the others first.
class Booklet {
public:
    struct Page {
        int index = 0;
        bool transparency = false;
        int spot_planes = 0;
        bool has_silhouette = false;  // All that it paints can be made to paint solid black.
        std::vector<std::string> missing_fonts;
        std::vector<std::uint64_t> streams;  // Those that were copied as they are stored.
    };

    /// Throws if the page of `order` is damaged. Those for later are written as far as they can be.
    Booklet(PdfFile& file, const Request::Draw& order, const std::string& path);

    /// Null if it has none.
    [[nodiscard]] const Page* find(const Drawing& drawing) const;

    // For the writer of a page.

    std::size_t reserve();
    void add(std::size_t number, const std::string& text,
             std::optional<std::string_view> data = std::nullopt);
    /// The numbers of objects that are the same for every page.
    std::map<std::uint64_t, std::size_t> shared;

private:
    std::ofstream out_;
    std::vector<std::streamoff> offsets_;
    std::map<std::string, Page> pages_;
};

}  // namespace pressfeed::rip::interpreter
