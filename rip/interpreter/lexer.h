#pragma once
#include <string>
#include <string_view>
#include <vector>

namespace pressfeed::rip::interpreter {

struct Operation {
    std::string_view name;
    /// As they are written. Brackets are operands of their own. An inline image has those of its dictionary.
    std::vector<std::string_view> operands;
    std::string_view text;  // All of it, from the end of the operation before.

    /// Operands count from the last, as the interpreter's stack does. A missing one is empty, or 0.
    [[nodiscard]] std::string_view operand(std::size_t back) const {
        return back < operands.size() ? operands[operands.size() - 1 - back] : std::string_view();
    }
    [[nodiscard]] double number(std::size_t back) const;
    /// With its slash, and its escapes undone, as qpdf has names.
    [[nodiscard]] std::string resource_name(std::size_t back) const;
};

/// Splits a content stream into operations. qpdf's own parser allocates an object for every number and
/// string, which would take longer than drawing a page of text.
class Lexer {
public:
    explicit Lexer(std::string_view content) : content_(content) {}

    /// False at the end. Throws if the content ends inside a string or an inline image.
    bool next(Operation& operation);

private:
    std::string_view token();
    void skip_string();
    void skip_image_data(const Operation& image);

    std::string_view content_;
    std::size_t at_ = 0;
};

}  // namespace pressfeed::rip::interpreter
