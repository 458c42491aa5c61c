#pragma once
#include <map>

#include "tests/support/images.h"
#include "tests/support/program.h"

namespace pressfeed::test {

/// A PDF, written object by object.
class Pdf {
public:
    /// These return a reference, such as "5 0 R".
    std::string object(const std::string& text);
    std::string stream(const std::string& entries, const std::string& data);
    std::string image(const Picture& picture, const std::string& entries = "");
    std::string form(const std::string& content, const std::string& resources = "",
                     const std::string& entries = "");

    /// An inch square, unless `entries` has a MediaBox. /F is Helvetica.
    Pdf& page(const std::string& content, const std::string& resources = "", const std::string& entries = "");

    [[nodiscard]] std::string text() const;
    /// Returns `path`.
    std::string write(const std::string& path) const { return write_text(path, text()); }

    std::string catalogue;

private:
    Names objects_{"", ""};
    Names pages_;
};

/// A Separation space whose solid looks like this CMYK.
std::string spot(const std::string& name, const std::string& cmyk);

/// Of each ink, from 0 to 255.
using Amounts = ByteVector;

/// A file's first page as pressfeed prints it, unscreened, at 72 dpi and with no ink limit.
struct Print {
    Print(const Pdf& pdf, const Names& options = {});
    Print(const std::string& path, const Names& options = {});

    [[nodiscard]] Amounts at(std::size_t x, std::size_t y) const;
    /// The left, top, right and bottom of all ink.
    [[nodiscard]] std::array<std::uint32_t, 4> inked() const;

    Result result;
    std::vector<Plane> planes;
};

/// For each page and plate that Ghostscript's tiffsep makes, how far pressfeed's is from it on average, of
/// 255.
std::map<std::string, double> differences_from_tiffsep(const std::string& path);

}  // namespace pressfeed::test
