#include "rip/document/document.h"

#include "io/error.h"

namespace pressfeed::rip::document {

Language language_of(const io::InputFile& file) {
    std::array<char, 1024> bytes{};
    const std::string_view start(
        bytes.data(), file.read_some(0, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()}));
    if (start.starts_with("\xc5\xd0\xd3\xc6")) return Language::postscript;  // EPS with a preview.
    // Mail and print spoolers put text before either.
    const std::size_t pdf = start.find("%PDF-");
    const std::size_t postscript = start.find("%!");
    const std::string_view before = start.substr(0, std::min(pdf, postscript));
    const bool image = before.find('\0') != std::string_view::npos ||
                       (start.starts_with('P') && start.size() > 1 && std::isdigit(start[1]) != 0);
    if (image) return Language::none;
    if (pdf < postscript) return Language::pdf;
    return postscript < pdf || start.starts_with('%') ? Language::postscript : Language::none;
}

Document::Document(Interpreter& interpreter, File file,
                   const std::function<std::optional<std::string>()>& passwords)
    : interpreter_(interpreter),
      pdf_(std::move(file)),
      converted_(language_of(*pdf_) == Language::postscript) {
    Request request;
    if (converted_) {
        request.mutable_convert();
        ask(request, pdf_.get());
        pdf_ = interpreter_.take_result();
    }
    while (true) {
        try {
            request.mutable_open()->set_password(password_);
            ask(request, pdf_.get());
            break;
        } catch (const NeedsPassword&) {
            const std::optional<std::string> next = passwords();
            if (!next) throw;
            password_ = *next;
        }
    }
    request.mutable_survey();
    page_count_ = ask(request).page_count();
}

Reply Document::ask(const Request& request, const io::InputFile* file) {
    Reply reply = interpreter_.ask(request, file);
    warnings_.insert(warnings_.end(), reply.warnings().begin(), reply.warnings().end());
    return reply;
}

void Document::survey(const std::vector<std::uint32_t>& numbers, Box box,
                      const std::function<void(PageProfile&)>& take) {
    constexpr std::size_t kAtOnce = 64;
    for (std::size_t first = 0; first < numbers.size(); first += kAtOnce) {
        Request request;
        request.mutable_survey()->set_box(box);
        for (const std::uint32_t number :
             std::span(numbers).subspan(first, std::min(kAtOnce, numbers.size() - first)))
            request.mutable_survey()->add_pages(number);
        Reply reply = ask(request);
        if (reply.pages_size() != request.survey().pages_size()) io::fail("the interpreter left out pages");
        for (PageProfile& page : *reply.mutable_pages()) take(page);
    }
}

std::string Document::read_stream(std::uint64_t object) {
    Request request;
    request.set_read(object);
    return ask(request).data();
}

}  // namespace pressfeed::rip::document
