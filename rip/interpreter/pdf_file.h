#pragma once
#include <qpdf/QPDF.hh>

#include "rip/interpreter/mapped_file.h"
#include "rip/interpreter/scanner.h"

namespace pressfeed::rip::interpreter {

struct ScannedPage {
    Object dictionary;
    std::vector<Object> annotations;  // Those that print.
    Content content;
};

/// A PDF, read by qpdf. Memory does not grow with the pages that have been read.
class PdfFile {
public:
    /// Throws QPDFExc for a wrong password.
    PdfFile(const io::Descriptor& file, std::string password);

    /// What was wrong with the file and could be mended.
    [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
    const std::vector<std::uint64_t>& pages();

    // What these return is valid until the next page is scanned.
    ScannedPage scan(std::uint64_t page, double area);
    [[nodiscard]] Object object(std::uint64_t id) const;
    [[nodiscard]] Object catalogue() const { return pdf_->getRoot(); }

private:
    void open();

    MappedFile mapped_;
    std::string password_;
    std::unique_ptr<QPDF> pdf_;
    Scanner scanner_;
    std::size_t scanned_ = 0;
    std::vector<std::uint64_t> pages_;
    std::vector<std::string> warnings_;
};

/// An attribute of a page, which it may inherit.
Object attribute(const Object& page, const std::string& name);

}  // namespace pressfeed::rip::interpreter
