#include "rip/interpreter/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "io/error.h"

namespace pressfeed::rip::interpreter {
namespace {

using namespace std::string_view_literals;

enum class Class : char { regular, space, delimiter };

constexpr std::array<Class, 256> kClasses = [] {
    std::array<Class, 256> classes{};
    for (const unsigned char c : " \t\r\n\f\0"sv) classes[c] = Class::space;
    for (const unsigned char c : "()<>[]{}/%"sv) classes[c] = Class::delimiter;
    return classes;
}();

Class class_of(unsigned char c) { return kClasses[c]; }

bool is_operator(std::string_view token) {
    const char first = token[0];
    return (std::isalpha(static_cast<unsigned char>(first)) != 0 || first == '\'' || first == '"') &&
           token != "true" && token != "false" && token != "null";
}

}  // namespace

double Operation::number(std::size_t back) const {
    std::string_view digits = operand(back);
    if (digits.starts_with('+')) digits.remove_prefix(1);
    double value = 0;
    std::from_chars(digits.begin(), digits.end(), value, std::chars_format::fixed);
    return value;
}

std::string Operation::resource_name(std::size_t back) const {
    const std::string_view written = operand(back);
    std::string plain;
    for (std::size_t i = 0; i < written.size(); ++i) {
        unsigned char c = written[i];
        if (c == '#' && i + 2 < written.size() &&
            std::from_chars(&written[i + 1], &written[i + 2] + 1, c, 16).ec == std::errc())
            i += 2;
        plain += static_cast<char>(c);
    }
    return plain;
}

bool Lexer::next(Operation& operation) {
    const std::size_t start = at_;
    operation.operands.clear();
    bool in_image = false;
    for (std::string_view word = token(); !word.empty(); word = token()) {
        if (word == "BI") {
            in_image = true;
        } else if (in_image ? word != "ID" : !is_operator(word)) {
            operation.operands.push_back(word);
        } else {
            if (in_image) skip_image_data(operation);
            operation.name = in_image ? "BI" : word;
            operation.text = content_.substr(start, at_ - start);
            return true;
        }
    }
    if (in_image) io::fail("its content ends inside an image");
    return false;
}

std::string_view Lexer::token() {
    while (at_ < content_.size() && (class_of(content_[at_]) == Class::space || content_[at_] == '%'))
        at_ = content_[at_] == '%' ? std::min(content_.find_first_of("\r\n", at_), content_.size()) : at_ + 1;
    if (at_ == content_.size()) return {};
    const std::size_t start = at_;
    const char first = content_[at_++];
    if (first == '(') {
        skip_string();
    } else if ((first == '<' || first == '>') && at_ < content_.size() && content_[at_] == first) {
        ++at_;
    } else if (first == '<') {
        at_ = content_.find('>', at_) + 1;
        if (at_ == 0) io::fail("its content ends inside a string");
    } else if (first == '/' || class_of(first) == Class::regular) {
        // Some programs leave out the space between a number and its operator.
        const bool number =
            std::isdigit(static_cast<unsigned char>(first)) != 0 || first == '-' || first == '.';
        while (at_ < content_.size() && class_of(content_[at_]) == Class::regular &&
               !(number && content_[at_] >= 'A' && (content_[at_] | 0x20) != 'e'))
            ++at_;
    }
    return content_.substr(start, at_ - start);
}

void Lexer::skip_string() {
    for (int depth = 1; depth > 0; ++at_) {
        if (at_ >= content_.size()) io::fail("its content ends inside a string");
        const char c = content_[at_];
        depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
        if (c == '\\') ++at_;
    }
}

// The data's length is not given, so it ends at an EI that text follows. ASCII85 is all text, and has an end
// of its own.
void Lexer::skip_image_data(const Operation& image) {
    if (std::ranges::count(image.operands, "/A85") + std::ranges::count(image.operands, "/ASCII85Decode") > 0)
        at_ = content_.find("~>", at_);
    for (at_ = content_.find("EI", at_); at_ != std::string_view::npos; at_ = content_.find("EI", at_)) {
        const bool apart = class_of(content_[at_ - 1]) != Class::regular;
        at_ += 2;
        std::string_view after = content_.substr(at_, apart ? 8 : 24);
        const bool ends = after.empty() || class_of(after[0]) == Class::space || (apart && after[0] == '/');
        if (apart) after = after.substr(0, after.find_first_of("(%"));
        if (ends && std::ranges::all_of(
                        after, [](unsigned char c) { return std::isprint(c) != 0 || std::isspace(c) != 0; }))
            return;
    }
    io::fail("its content ends inside an image");
}

}  // namespace pressfeed::rip::interpreter
