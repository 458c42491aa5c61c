#include "rip/interpreter/pdf_file.h"

#include <qpdf/QPDFPageObjectHelper.hh>
#include <qpdf/QUtil.hh>

#include "io/error.h"

namespace pressfeed::rip::interpreter {
namespace {

bool prints(const Object& annotation) {
    const int flags = static_cast<int>(std::clamp(number_of(key(annotation, "/F"), 0), 0.0, 65535.0));
    const std::string kind = name_of(key(annotation, "/Subtype"));
    const double border =
        number_of(key(key(annotation, "/BS"), "/W"), number_of(item(key(annotation, "/Border"), 2), 1));
    return (flags & an_print) != 0 && (flags & an_hidden) == 0 && kind != "/Popup" &&
           (kind != "/Link" || border > 0 || !key(annotation, "/AP").isNull());
}

}  // namespace

PdfFile::PdfFile(const io::Descriptor& file, std::string password)
    : mapped_(file), password_(std::move(password)) {
    // Some programs pad a file, and mail adds to its end.
    const std::string_view text = mapped_.text();
    const std::size_t end = text.rfind("%%EOF");
    if (end == std::string_view::npos || text.find(" obj", end) != std::string_view::npos)
        io::fail("the file is truncated");
    // Before PDF 2.0, a password is in whichever code page its maker had.
    const std::vector<std::string> spellings = QUtil::possible_repaired_encodings(password_);
    for (const std::string& spelling : spellings) {
        try {
            password_ = spelling;
            open();
            break;
        } catch (const QPDFExc& error) {
            if (error.getErrorCode() != qpdf_e_password || &spelling == &spellings.back()) throw;
        }
    }
    if (std::ranges::any_of(pdf_->getWarnings(), [](const QPDFExc& warning) {
            return warning.getMessageDetail() == "file is damaged";
        }))
        warnings_.emplace_back("its table of objects is wrong, and was rebuilt");
}

// qpdf keeps every object that it has parsed.
void PdfFile::open() {
    scanner_ = {};
    scanned_ = 0;
    pdf_ = std::make_unique<QPDF>();
    pdf_->setSuppressWarnings(true);
    pdf_->processMemoryFile("", mapped_.text().data(), mapped_.text().size(), password_.c_str());
}

const std::vector<std::uint64_t>& PdfFile::pages() {
    if (!pages_.empty()) return pages_;
    // qpdf's own list replaces a lost page with a blank one, and copies one that is named twice.
    std::vector<Object> waiting{key(catalogue(), "/Pages")};
    std::set<std::uint64_t> branches;
    while (!waiting.empty()) {
        const Object node = waiting.back();
        waiting.pop_back();
        const std::vector<Object> kids = items(key(node, "/Kids"));
        if (kids.empty() && name_of(key(node, "/Type")) != "/Pages") pages_.push_back(id_of(node));
        if (!kids.empty() && !branches.insert(id_of(node)).second)
            io::fail("the file is damaged: its tree of pages has a loop");
        waiting.insert(waiting.end(), kids.rbegin(), kids.rend());
    }
    const double stated = number_of(key(key(catalogue(), "/Pages"), "/Count"), 0);
    if (stated > static_cast<double>(pages_.size()))
        io::fail("the file is damaged: it has {} of its {} pages", pages_.size(), stated);
    if (pages_.empty()) io::fail("it has no pages");
    return pages_;
}

Object PdfFile::object(std::uint64_t id) const {
    return pdf_->getObject(static_cast<int>(id >> 16), static_cast<int>(id & 0xffff));
}

ScannedPage PdfFile::scan(std::uint64_t page, double area) {
    if (++scanned_ > 500 || scanner_.kept_bytes() > 32 << 20) open();
    mapped_.let_go();
    pdf_->getWarnings();  // They would pile up.
    ScannedPage scanned{object(page), {}, {}};
    if (!scanned.dictionary.isDictionary()) io::fail("the file is damaged: this page is missing");
    if (is_lost(scanned.dictionary, "/Contents"))
        io::fail("the file is damaged: this page's content is missing");
    for (const Object& annotation : items(key(scanned.dictionary, "/Annots"))) {
        if (prints(annotation)) scanned.annotations.push_back(annotation);
    }
    scanned.content = scanner_.scan_page(scanned.dictionary, attribute(scanned.dictionary, "/Resources"),
                                         scanned.annotations, area);
    return scanned;
}

Object attribute(const Object& page, const std::string& name) {
    return Object(page).isDictionary() ? QPDFPageObjectHelper(page).getAttribute(name, false)
                                       : Object::newNull();
}

}  // namespace pressfeed::rip::interpreter
