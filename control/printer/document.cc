#include "control/printer/document.h"

#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <sstream>

#include "control/printer/table.h"
#include "io/error.h"
#include "io/text.h"

namespace pressfeed::control {

struct Value::Builder {
    static Value build(const toml::node& node, const Value& parent, const std::string& name) {
        Value value;
        value.key = name;
        value.file_ = parent.file_;
        value.line_ = node.source().begin.line;
        value.full_key_ = parent.full_key_ + (parent.full_key_.empty() || name.empty() ? "" : ".") + name;
        if (const toml::table* table = node.as_table()) {
            std::vector<std::pair<const toml::key*, const toml::node*>> entries;
            for (const auto& [key, child] : *table) entries.emplace_back(&key, &child);
            std::ranges::sort(entries, [](const auto& a, const auto& b) {
                return a.first->source().begin < b.first->source().begin;
            });
            for (const auto& [key, child] : entries) {
                Value built = build(*child, value, std::string(key->str()));
                if (value.find(built.key) != nullptr) built.refuse("it is given twice");
                value.children_.push_back(std::move(built));
            }
        } else if (const toml::array* list = node.as_array()) {
            value.kind_ = Kind::list;
            for (const toml::node& child : *list) value.children_.push_back(build(child, value, ""));
        } else {
            value.kind_ = node.is_number() ? Kind::number : Kind::text;
            value.text_ =
                node.is_number() ? fmt::format("{}", node.value_or(0.0)) : node.value_or(std::string());
            if (node.is_boolean()) value.text_ = node.value_or(false) ? "true" : "false";
        }
        return value;
    }
};

Value Value::parse_file(const std::string& path) {
    constexpr std::size_t kMaxBytes = 1 << 20;
    const std::string text = io::naming(path, [&] { return read_text_file(path); });
    if (text.size() > kMaxBytes)
        io::fail("{}: too large for a printer or plan file, whose limit is 1 MiB", path);
    Value top;
    top.file_ = std::make_shared<std::string>(path);
    try {
        return Builder::build(toml::parse(text), top, "");
    } catch (const toml::parse_error& error) {
        std::istringstream lines(text);
        std::string line;
        for (std::uint32_t i = 0; i < error.source().begin.line; ++i) std::getline(lines, line);
        io::fail("{}:{}: in '{}': {}; text and numbers with a unit or a comma need straight quotes", path,
                 error.source().begin.line, line.substr(0, std::min<std::size_t>(line.find('\r'), 60)),
                 error.description());
    }
}

void Value::refuse(const std::string& problem) const {
    io::fail("{}:{}: {}{}{}", *file_, std::max(line_, 1U), full_key_, full_key_.empty() ? "" : ": ", problem);
}

void Value::expected(const std::string& what) const {
    refuse(fmt::format("expected {}, not {}", what,
                       kind_ == Kind::table ? "a table"
                       : is_list()          ? fmt::format("a list of {}", children_.size())
                                            : fmt::format("'{}'", text_)));
}

const std::vector<Value>& Value::entries() const {
    if (kind_ != Kind::table) expected(fmt::format("a table, such as [{}]", full_key_));
    return children_;
}

const Value* Value::find(const std::string& wanted) const {
    const auto found = std::ranges::find(entries(), io::folded(wanted),
                                         [](const Value& entry) { return io::folded(entry.key); });
    return found == children_.end() ? nullptr : &*found;
}

void Value::allow_only(const std::vector<std::string>& keys) const {
    for (const Value& entry : entries()) {
        if (std::ranges::find(keys, io::folded(entry.key), io::folded) == keys.end())
            entry.refuse("unknown key; expected " + list_choices(keys));
    }
}

std::vector<Value> Value::items() const { return is_list() ? children_ : std::vector{*this}; }

const std::string& Value::text() const {
    if (kind_ == Kind::table || is_list()) expected("a single value");
    return text_;
}

std::string Value::path() const {
    std::string name = text();
    std::ranges::replace(name, '\\', '/');
    return std::filesystem::path(*file_).parent_path() / name;
}

double Value::number(double least, double most) const {
    std::string digits = text();
    std::erase(digits, ' ');
    std::ranges::replace(digits, ',', '.');
    double value = 0;
    const auto [rest, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    const bool thousands = text_.size() > 4 && text_[text_.size() - 4] == ',' && !text_.starts_with("0,");
    if (error != std::errc() || *rest != '\0' || thousands || !(value >= least && value <= most))
        expected(fmt::format("a number from {} to {}", least, most));
    return value;
}

std::uint32_t Value::count(std::uint32_t least, std::uint32_t most) const {
    const double value = number(least, most);
    if (value != std::floor(value)) expected("a whole number");
    return static_cast<std::uint32_t>(value);
}

double Value::share(double least, double most) const {
    Value bare = *this;
    if (text().ends_with('%')) bare.text_.pop_back();
    const double percent = bare.number(least, most);
    if (!text_.ends_with('%') && percent > 0 && percent <= 1)
        expected("a percentage, such as 80 or \"0.8%\"");
    return percent / 100;
}

int Value::choice(const std::vector<std::string>& choices) const {
    const auto found = std::ranges::find(choices, io::folded(text()), io::folded);
    if (found == choices.end()) expected(list_choices(choices));
    return static_cast<int>(found - choices.begin());
}

std::string list_choices(const std::vector<std::string>& choices) {
    std::string list;
    for (const std::string& choice : choices)
        list.append(list.empty() ? "" : &choice == &choices.back() ? " or " : ", ").append(choice);
    return list;
}

}  // namespace pressfeed::control
