#pragma once
#include <functional>

#include "rip/document/interpreter.h"

namespace pressfeed::rip::document {

enum class Language { none, pdf, postscript };
/// By its content.
Language language_of(const io::InputFile& file);

/// A PDF, or PostScript that has been made into one, while `interpreter` has it open.
class Document {
public:
    /// `passwords` gives the next one to try, or nothing.
    Document(Interpreter& interpreter, File file,
             const std::function<std::optional<std::string>()>& passwords);

    [[nodiscard]] std::uint32_t page_count() const { return page_count_; }
    [[nodiscard]] const File& pdf() const { return pdf_; }
    [[nodiscard]] bool converted() const { return converted_; }
    [[nodiscard]] const std::string& password() const { return password_; }
    [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

    /// Gives `take` the profile of each of these pages, counted from 1.
    void survey(const std::vector<std::uint32_t>& numbers, Box box,
                const std::function<void(PageProfile&)>& take);
    std::string read_stream(std::uint64_t object);

private:
    Reply ask(const Request& request, const io::InputFile* file = nullptr);

    Interpreter& interpreter_;
    File pdf_;
    bool converted_;
    std::string password_;
    std::uint32_t page_count_ = 0;
    std::vector<std::string> warnings_;
};

}  // namespace pressfeed::rip::document
