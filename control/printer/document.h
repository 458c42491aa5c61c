#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace pressfeed::control {

/// A value of a TOML file that knows where it stands, so that every complaint can say so.
/// Only document.cc includes the parser, whose header is heavy.
class Value {
public:
    /// The whole of a file. Throws with the file and the line if it is not TOML.
    static Value parse_file(const std::string& path);

    /// Throws "<file>:<line>: <key>: <problem>".
    [[noreturn]] void refuse(const std::string& problem) const;
    [[noreturn]] void expected(const std::string& what) const;
    /// Returns `action()`, and refuses with the text of its failure.
    template <typename Action>
    auto explain(Action action) const {
        try {
            return action();
        } catch (const std::exception& error) {
            refuse(error.what());
        }
    }

    /// A table's entries, in the file's order.
    [[nodiscard]] const std::vector<Value>& entries() const;
    /// Keys match whatever their letter case, and with or without spaces, hyphens and underscores.
    [[nodiscard]] const Value* find(const std::string& wanted) const;
    /// Refuses a table that has any other key.
    void allow_only(const std::vector<std::string>& keys) const;
    /// An array's items, or else the value itself.
    [[nodiscard]] std::vector<Value> items() const;
    [[nodiscard]] int line() const { return static_cast<int>(line_); }
    [[nodiscard]] bool is_list() const { return kind_ == Kind::list; }
    [[nodiscard]] bool is_number() const { return kind_ == Kind::number; }

    /// Of a string, a number or a boolean.
    [[nodiscard]] const std::string& text() const;
    /// A file's name, which counts from the TOML file's folder.
    [[nodiscard]] std::string path() const;
    [[nodiscard]] double number(double least, double most) const;
    [[nodiscard]] std::uint32_t count(std::uint32_t least, std::uint32_t most) const;
    /// 80 or "80%", as 0.8. The bounds are in percent.
    [[nodiscard]] double share(double least, double most) const;
    [[nodiscard]] int choice(const std::vector<std::string>& choices) const;
    [[nodiscard]] bool flag() const { return choice({"false", "true", "no", "yes", "off", "on"}) % 2 == 1; }

    std::string key;

private:
    enum class Kind { table, list, number, text };
    struct Builder;

    Kind kind_ = Kind::table;
    std::shared_ptr<const std::string> file_;
    std::uint32_t line_ = 0;
    std::string full_key_;
    std::string text_;
    std::vector<Value> children_;
};

/// "a, b or c"
std::string list_choices(const std::vector<std::string>& choices);

}  // namespace pressfeed::control
